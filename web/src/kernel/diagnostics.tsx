import { runs } from "../format";
import type { Diagnostic } from "../types";
import { onPage, type Page } from "../ui/controls";
import { ShortName } from "./name";

const TONES = { error: "fail", warning: "warn", info: "" };
const RANKS = { error: 0, warning: 1, info: 2 };

/** Worst first, with each explanation given once for all the messages of its kind. */
export function Diagnostics({
  diagnostics,
  page,
  link,
}: {
  diagnostics: Diagnostic[];
  page: Page;
  link?: (diagnostic: Diagnostic) => string | undefined;
}) {
  const sorted = [...diagnostics].sort(
    (a, b) => RANKS[a.severity] - RANKS[b.severity] || (a.kind ?? "").localeCompare(b.kind ?? ""),
  );
  return (
    <>
      {runs(onPage(sorted, page), ({ severity, kind }) => `${severity} ${kind ?? ""}`).map(
        (group, index) => (
          <div key={index} class="group">
            <div class="group-head">
              <span class={`badge ${TONES[group[0].severity]}`}>{group[0].severity}</span>
              <span class="group-title">{group[0].explanation}</span>
            </div>
            <ul class="rows">
              {group.map((diagnostic, row) => {
                const { name, symbol, file, line, source, message } = diagnostic;
                const href = link?.(diagnostic);
                const Tag = href ? "a" : "span";
                return (
                  <li key={row}>
                    <div class="row-main">
                      <div class="line">
                        {name && (
                          <Tag class="kernel-name clip" href={href}>
                            <ShortName name={name} />
                          </Tag>
                        )}
                        <span class="muted small clip">
                          {file ?? source}
                          {line != null && `:${line}`}
                        </span>
                      </div>
                      {message && (
                        <div class="message">
                          {symbol && name
                            ? message.split(`'${symbol}'`).join(`'${name}'`)
                            : message}
                        </div>
                      )}
                    </div>
                  </li>
                );
              })}
            </ul>
          </div>
        ),
      )}
    </>
  );
}
