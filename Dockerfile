# Not Alpine: the native file lock is prebuilt for glibc only.
ARG NODE_IMAGE=node:20-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json tsconfig.build.json ./
COPY apps apps
COPY libs libs
COPY migrations migrations
COPY scripts/bundle.js scripts/
RUN node node_modules/typescript-native/bin/tsc -p tsconfig.build.json && chmod 755 dist/apps/cli/src/main.js \
  && node scripts/bundle.js && node_modules/.bin/vite build apps/dashboard

FROM ${NODE_IMAGE} AS dependencies
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${NODE_IMAGE} AS product
WORKDIR /app
COPY package.json ./
COPY --from=dependencies /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY skills skills
# A new volume takes its owner from this folder. There is no VOLUME, since Railway refuses a Dockerfile with one.
RUN ln -s /app/dist/apps/cli/src/main.js /usr/local/bin/parallax && install -d -o node -g node -m 700 /data
ENV NODE_ENV=production PARALLAX_DATA_DIR=/data
ENTRYPOINT ["parallax"]

# Add your agents and their toolchains in an image that is built from this one.
FROM product AS runner
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git git-lfs openssh-client socat \
  && rm -rf /var/lib/apt/lists/* && git lfs install --system --skip-repo && install -d -o node -g node /repositories
WORKDIR /repositories
USER node
CMD ["runner"]

# The last stage is the one that is built when no target is named.
FROM product AS server
ENV PARALLAX_HOST=0.0.0.0 PARALLAX_PORT=9370
USER node
EXPOSE 9370
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PARALLAX_PORT}/health`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
CMD ["server"]
