import { useEffect, useId, useRef, useState } from "preact/hooks";
import { download, useAction, type Resource } from "../api";
import { count, sentence } from "../format";
import { hrefWith, parseRoute, pushQuery, queryString, replaceQuery, type Query } from "../route";
import { hasServer } from "../site/files";
import { Icon } from "./icon";

const TYPING_PAUSE_MS = 200;
const INPUT_KINDS = {
  search: { type: "search" },
  number: { type: "number", min: 0 },
  date: { type: "date" },
} as const;

export type Option = string | [value: string, label: string];

/** `none` labels the choice of no value. A value from the URL is shown even if it is not offered. */
export function Select(props: {
  label: string;
  value: string | undefined;
  options: Option[];
  none?: string;
  onChange: (value: string | undefined) => void;
}) {
  const { label, value = "", none, onChange } = props;
  const id = useId();
  const options = props.options.map((option) =>
    typeof option === "string" ? [option, option] : option,
  );
  if (none !== undefined) options.unshift(["", none]);
  if (!options.some(([offered]) => offered === value)) options.push([value, value]);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select
        id={id}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value || undefined)}
      >
        {options.map(([offered, text]) => (
          <option key={offered} value={offered}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

interface QueryControl {
  label: string;
  query: Query;
  name: string;
}

export function QuerySelect({
  query,
  name,
  fallback,
  ...rest
}: QueryControl & { options: Option[]; none?: string; fallback?: string }) {
  const onChange = (value: string | undefined) => pushQuery({ [name]: value });
  return <Select {...rest} value={query[name] ?? fallback} onChange={onChange} />;
}

/** Reaches the URL once typing pauses. `fallback` is shown while the URL has no value. */
export function QueryInput({
  label,
  query,
  name,
  type,
  placeholder,
  fallback = "",
}: QueryControl & { type: keyof typeof INPUT_KINDS; placeholder?: string; fallback?: string }) {
  const value = query[name] ?? fallback;
  const [draft, setDraft] = useState<string>();
  const timer = useRef<number | undefined>(undefined);
  const publish = (text: string) => {
    clearTimeout(timer.current);
    timer.current = undefined;
    replaceQuery({ [name]: text || null });
  };
  // A value that arrives from elsewhere, such as the Back button, replaces what was typed.
  useEffect(() => {
    if (timer.current === undefined && query[name] !== (draft || undefined)) setDraft(undefined);
  }, [query[name]]);
  useEffect(() => () => clearTimeout(timer.current), []);
  return (
    <label class={`field ${type}`}>
      <span>{label}</span>
      <input
        {...INPUT_KINDS[type]}
        placeholder={placeholder}
        value={draft ?? value}
        onInput={({ currentTarget: { value: text } }) => {
          setDraft(text);
          clearTimeout(timer.current);
          timer.current = window.setTimeout(() => publish(text), TYPING_PAUSE_MS);
        }}
        onBlur={() => {
          if (timer.current !== undefined) publish(draft ?? "");
          if (!draft) setDraft(undefined);
        }}
      />
    </label>
  );
}

export function SearchInput({ query }: { query: Query }) {
  return (
    <QueryInput
      label="Search"
      query={query}
      name="search"
      type="search"
      placeholder="Words of a name or file, or a pattern"
    />
  );
}

export function FilterChip({ label, name, query }: QueryControl) {
  const value = query[name];
  if (value === undefined) return null;
  return (
    <a class="button chip" href={hrefWith({ [name]: null })} title="Remove this filter">
      <span class="clip">
        {label}: {value || "(unknown)"}
      </span>
      <Icon name="fail" />
    </a>
  );
}

export interface Tab {
  value: string | undefined;
  label: string;
  total?: number;
}

export function QueryTabs({ label, query, name, tabs }: QueryControl & { tabs: Tab[] }) {
  return (
    <nav class="segments" aria-label={label}>
      {tabs.map((tab) => (
        <a
          key={tab.label}
          href={hrefWith({ [name]: tab.value })}
          aria-current={query[name] === tab.value}
        >
          {tab.label} {tab.total !== undefined && <span class="total">{count(tab.total)}</span>}
        </a>
      ))}
    </nav>
  );
}

export interface Page {
  limit: number;
  offset: number;
}

export function pageOf(query: Query, limit = 50): Page {
  const page = Math.max(1, Math.floor(Number(query.page)) || 1);
  return { limit, offset: (page - 1) * limit };
}

export function onPage<T>(items: T[], { limit, offset }: Page): T[] {
  return items.slice(offset, offset + limit);
}

export function Pager({ page: { limit, offset }, total }: { page: Page; total: number }) {
  if (offset === 0 && total <= limit) return null;
  const current = offset / limit + 1;
  const last = Math.max(1, Math.ceil(total / limit));
  const turn = (label: string, page: number, possible: boolean) => (
    <button
      disabled={!possible}
      onClick={() => {
        pushQuery({ page });
        scrollTo(0, 0);
      }}
    >
      {label}
    </button>
  );
  return (
    <nav class="pager" aria-label="Pages">
      <span class="muted">
        {offset < total
          ? `${count(offset + 1)}–${count(Math.min(total, offset + limit))} of ${count(total)}`
          : `Page ${count(current)} is past the end: the last is ${count(last)}`}
      </span>
      {turn("First", 1, current > 1)}
      {turn("Previous", Math.min(last, current - 1), current > 1)}
      {turn("Next", current + 1, current < last)}
      {turn("Last", last, current !== last)}
    </nav>
  );
}

/** Repeats the request behind the view, without its paging, so the file is what the screen lists. */
export function CsvButton({ of: view, fileName }: { of: Resource<unknown>; fileName: string }) {
  const { busy, error, run } = useAction();
  if (!hasServer || view.url === null) return null;
  const params = { ...parseRoute(view.url).query, limit: null, offset: null, format: "csv" };
  const url = view.url.replace(/\?.*/, "") + queryString(params);
  return (
    <>
      <button disabled={busy} onClick={() => run(() => download(url, `${fileName}.csv`))}>
        <Icon name="download" /> {busy ? "Preparing…" : "CSV"}
      </button>
      {error && (
        <span role="alert" class="fail">
          {sentence(error.message)}
        </span>
      )}
    </>
  );
}
