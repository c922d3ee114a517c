import type { UseQueryResult } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { capitalised } from '#wording';
import { hasStatus } from '../api/query-client.js';
import { Page, type PageProps } from './page.js';
import { Empty, Loaded } from './states.js';

interface DetailPageProps<Data> extends Pick<PageProps, 'parent' | 'actions'> {
  /** The noun for what is shown, such as "run". */
  what: string;
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}

/** The page of one card, request or run. It says so when there is none with the id in the address. */
export function DetailPage<Data extends { title: string }>({ what, query, children, ...page }: DetailPageProps<Data>) {
  return (
    <Page title={query.data?.title ?? capitalised(what)} {...page}>
      {hasStatus(query.error, 404) ? (
        <Empty icon={SearchX} title={`There is no such ${what}`} description={query.error?.message} />
      ) : (
        <Loaded query={query}>{children}</Loaded>
      )}
    </Page>
  );
}
