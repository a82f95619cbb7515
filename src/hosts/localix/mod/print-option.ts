/**
 * `/chain --print <text>` writes `text` to the transcript and does nothing else. It is an option
 * because Localix lists every command of a mod in the slash menu.
 */
export const PRINT_OPTION = '--print'
