/** A rejected request. Its message is shown to the user, and names the cause and the fix. */
export class UserError extends Error {}
