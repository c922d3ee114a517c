import { DEFAULT_SOURCE } from '#descriptions';

const { provider, api } = DEFAULT_SOURCE;

/** Lines that start with `##` explain. Taking the `# ` off all the others leaves a valid file. */
export const STARTER_CONFIG = `## The Parallax config. It is applied at each start, and by "parallax reload". "parallax init" fills it in.
## To use an example, take the "# " off its lines and put in your own values.
## \${NAME} is read from the environment or from parallax.env in the data folder, so no secret has to be in this file.

## Agents do the work.
# agents:
## A Hermes profile. The key is its API_SERVER_KEY.
#   - profile: product
#     executor: hermes
#     baseUrl: http://127.0.0.1:8642
#     apiKey: \${HERMES_API_KEY}
## Any program: the prompt goes to its stdin, and its stdout is the answer. This one needs no setup.
#   - profile: echo
#     executor: command
#     command: [cat]

## Clones on this machine. An agent with "repositories: [shop]" gets a checkout and a branch of its own for each run.
# repositories:
#   - name: shop
#     path: ~/code/shop
## A run with "verify: [auto]" passes only if these do, on a clean checkout of its commit.
#     setup: npm ci
#     gates: { test: npm test }

## Projects are the repositories to watch.
# projects:
#   - id: shop
#     provider: ${provider}
#     filters: { owner: acme, repo: shop }
## The token must be ${api.tokenAdvice}.
#     token: \${${api.savedAs}}
#     pollSeconds: 30

## Routes say which change starts which agent, and what is written back.
# routes:
#   - id: triage
#     name: Triage labelled issues
#     trigger: { type: ticket, projectId: shop }
#     match:
#       labelsAdded: { any: [triage] }
#     target:
#       agentRef: { profile: product }
#     execution:
#       prompt: |
#         Triage {{ticket.ref}}: {{ticket.title}}
#         {{ticket.body}}
#         Say what is wrong, how much it matters and what to do next.
#     outcome:
#       postComment: { target: ticket }
#       labels: { add: [triaged], remove: [triage] }
`;
