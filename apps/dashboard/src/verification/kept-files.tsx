import { Anchor } from '@mantine/core';
import type { Receipt } from '#sdk';
import { counted, formatSize } from '#wording';
import { useAction } from '../api/use-action.js';
import { Copyable } from '../ui/copyable.js';
import { Fact } from '../ui/facts.js';
import { Dim } from '../ui/text.js';

type KeptFile = NonNullable<Receipt['files']>[number];

/** The address of a blob has the dashboard's origin, so its type must be one that a browser never shows as a page. */
function save(content: Blob, path: string): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: path.split('/').at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function FileRow({ runId, file: { id, path, bytes, isMasked } }: { runId: string; file: KeptFile }) {
  const { mutate, isPending } = useAction((api) => api.downloadRunFile({ path: { id: runId, fileId: id } }), {
    onSuccess: (content) => save(content, path),
  });
  return (
    <li>
      <Anchor component="button" inherit ta="left" aria-label={`Download ${path}`} onClick={() => mutate()}>
        {path}
      </Anchor>{' '}
      <Dim>
        {isPending ? 'Downloading…' : formatSize(bytes)}
        {isMasked && ', with a secret masked'}
      </Dim>
    </li>
  );
}

/** Shows the files that a run left outside any commit. */
export function KeptFiles({ runId, receipt: { files = [], filesLeft } }: { runId: string; receipt: Receipt }) {
  return (
    <>
      <Fact name="Files">
        {files.length > 0 && (
          <ol aria-label="Files">
            {files.map((file) => (
              <FileRow key={file.id} runId={runId} file={file} />
            ))}
          </ol>
        )}
      </Fact>
      {filesLeft && (
        <Fact name="Left on the runner">
          <Copyable value={filesLeft.folder} what="folder" />
          <div>
            {counted(filesLeft.count, 'file')}: {filesLeft.paths.join(', ')}
            {filesLeft.count > filesLeft.paths.length && ', …'}
          </div>
          <Dim>{filesLeft.reason}</Dim>
        </Fact>
      )}
    </>
  );
}
