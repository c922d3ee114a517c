/** Names both the trigger of a route and the events that it fires on. */
export const TRIGGER_NAMES = {
  ticket: 'Issue changes',
  pr_event: 'Pull request changes',
  pr_review_requested: 'Review is requested',
  pr_review: 'Review is submitted',
  pr_merged: 'Pull request is merged',
  check_failed: 'Check fails',
  comment: 'Comment is posted',
  message: 'Message is sent',
  schedule: 'On a schedule',
  webhook: 'Webhook arrives',
  manual: 'Posted through the API',
};
