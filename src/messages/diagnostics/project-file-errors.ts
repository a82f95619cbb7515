// Messages for a project chain file that cannot be read.
import { MAX_PROJECT_CHAIN_BYTES } from '../../language/syntax/limits'
import { formatCode } from '../format/markdown'

export const projectFileErrors = {
  formatMissing: (path: string): string => `This project has no ${formatCode(path)}.`,
  formatCaseConflict: (path: string, otherPath: string): string =>
    `${formatCode(path)} and ${formatCode(otherPath)} differ only in letter case, so Chain cannot tell which you mean. Rename or delete one.`,
  formatNotAFile: (path: string): string =>
    `${formatCode(path)} is a link, a directory or a device. Replace it with a regular file.`,
  formatTooLarge: (path: string): string =>
    `${formatCode(path)} exceeds the limit of ${MAX_PROJECT_CHAIN_BYTES.toLocaleString('en')} bytes. Move its long text to another file, and name that file in the step.`,
  formatNotUtf8: (path: string): string =>
    `${formatCode(path)} is not UTF-8 text. Save it again with that encoding.`,
  formatUnreadable: (path: string, reason: string): string =>
    reason === 'ENOENT'
      ? `${formatCode(path)} does not exist.`
      : `${formatCode(path)} cannot be read (${formatCode(reason)}). Check its permissions.`,
}
