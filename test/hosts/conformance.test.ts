// The conformance suite: see docs/testing.md. One file, so that one host process serves all cases.
import { afterAll, beforeAll, describe } from 'bun:test'
import { defineBoardCases } from './cases/board'
import { defineContractCases } from './cases/contract'
import { defineControlCases } from './cases/controls'
import { defineInstallCases } from './cases/install'
import { defineModelCases } from './cases/model'
import { defineNotificationCases } from './cases/notifications'
import { defineShellCases } from './cases/shell'
import { defineStepCases } from './cases/steps'
import { defineTimeoutCases } from './cases/timeouts'
import { defineVariableCases } from './cases/variables'
import { defineWindowCases } from './cases/window'
import { defineClaudeCodeCases } from './claude-code/cases'
import { driver, TEST_TIMEOUT_MS } from './define-case'

describe(driver.name, () => {
  beforeAll(() => driver.start(), TEST_TIMEOUT_MS)
  afterAll(() => driver.stop(), TEST_TIMEOUT_MS)

  describe('steps', defineStepCases)
  describe('shell', defineShellCases)
  describe('controls', defineControlCases)
  describe('timeouts', defineTimeoutCases)
  describe('variables', defineVariableCases)
  describe('model', defineModelCases)
  describe('notifications', defineNotificationCases)
  describe('board', defineBoardCases)
  describe('Claude Code', defineClaudeCodeCases)
  describe('contract', defineContractCases)
  describe('window', defineWindowCases)
  describe('install', defineInstallCases)
})
