// Text for the model in an unattended run.

export const QUESTION_DENIAL =
  'This chain is unattended, so no user can answer. The step has failed, with your question as the reason. Do not assume an answer or continue the work: end your turn now.'
