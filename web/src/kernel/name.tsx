import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Identity, Usage } from "../types";
import { Icon } from "../ui/icon";
import { Dialog } from "../ui/layout";
import { Snippet } from "../ui/snippet";

/** Template arguments recede, so that the eye finds the function. */
export function ShortName({ name }: { name: string }) {
  const split = name.indexOf("<");
  if (split < 1) return <>{name}</>;
  return (
    <>
      {name.slice(0, split)}
      <span class="arguments">{name.slice(split)}</span>
    </>
  );
}

export function FullNameButton({ kernel }: { kernel: Identity }) {
  const [open, setOpen] = useState(false);
  if (!kernel.symbol && !kernel.signature) return null;
  return (
    <>
      <button
        class="quiet reveal"
        aria-label="Show the full name"
        title="Show the full name"
        onClick={() => setOpen(true)}
      >
        <Icon name="expand" />
      </button>
      {open && (
        <Dialog title="Full name" onClose={() => setOpen(false)}>
          {kernel.signature && <Snippet label="Signature" text={kernel.signature} />}
          {kernel.symbol && <Snippet label="Symbol" text={kernel.symbol} />}
          {kernel.key && <Snippet label="Key, for commands and policy files" text={kernel.key} />}
        </Dialog>
      )}
    </>
  );
}

/** The line under a name: its file and configuration, and how far to trust its figures. */
export function Provenance({
  kernel,
  children,
}: {
  kernel: Identity & Pick<Usage, "ambiguous" | "carried">;
  children?: ComponentChildren;
}) {
  const { source, configuration, assembled_from: ptx } = kernel;
  return (
    <div class="line muted small provenance">
      {source && (
        <span class="clip path" title={source}>
          <bdi dir="ltr">{source}</bdi>
        </span>
      )}
      {configuration && (
        <span class="clip" title={configuration}>
          {configuration}
        </span>
      )}
      {children}
      {ptx && (
        <span
          class="badge"
          title={`Assembled from ${ptx} PTX by ptxas. The driver's own compiler may differ.`}
        >
          from PTX
        </span>
      )}
      {kernel.ambiguous && (
        <span class="badge warn" title="Interleaved output: these may be another kernel's numbers">
          ambiguous
        </span>
      )}
      {kernel.carried && (
        <span class="badge" title="Not in this build's log: the parent's numbers">
          carried
        </span>
      )}
    </div>
  );
}

export function KernelName({
  kernel,
  href,
  children,
}: {
  kernel: Identity;
  href: string | undefined;
  children?: ComponentChildren;
}) {
  const Tag = href ? "a" : "span";
  return (
    <div class="line">
      <Tag class="kernel-name whole" href={href} title={kernel.name}>
        <ShortName name={kernel.name} />
      </Tag>
      {children}
      <FullNameButton kernel={kernel} />
    </div>
  );
}
