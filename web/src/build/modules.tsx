import { bytes, UNKNOWN } from "../format";
import type { Module } from "../types";
import { onPage, pageOf, Pager } from "../ui/controls";
import { Table } from "../ui/layout";
import { Empty } from "../ui/states";
import type { BuildView } from "./view";

export function ModulesTab({ build: { modules }, query }: BuildView) {
  const page = pageOf(query);
  const banks = ({ cmem }: Module) =>
    Object.entries(cmem ?? {}).map(([bank, size]) => `bank ${bank}: ${bytes(size)}`);
  return (
    <>
      <div class="card">
        {modules.length === 0 ? (
          <Empty title="The log gave no module totals" />
        ) : (
          <Table label="Modules">
            <thead>
              <tr>
                <th class="grow">File</th>
                <th>Arch</th>
                <th class="number">Global memory</th>
                <th>Constant memory</th>
              </tr>
            </thead>
            <tbody>
              {onPage(modules, page).map((module, index) => (
                <tr key={index}>
                  <td class="grow wrap">{module.source ?? "(unknown)"}</td>
                  <td>{module.arch ?? UNKNOWN}</td>
                  <td class="number">{bytes(module.gmem)}</td>
                  <td>{banks(module).join(", ") || UNKNOWN}</td>
                </tr>
              ))}
            </tbody>
          </Table>
        )}
      </div>
      <Pager page={page} total={modules.length} />
    </>
  );
}
