import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface DialogProps {
  kind: "drawer" | "modal" | "modal narrow" | "modal palette";
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

const FIRST_FIELD_SELECTOR = ".dialog-body :is(input, select, button)";

/**
 * Renders a modal dialog that is open while mounted. Escape or a backdrop click calls `onClose`.
 */
export function Dialog({ kind, title, onClose, children }: DialogProps) {
  const dialogRef = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialogRef.current;
    element?.showModal();
    if (kind !== "drawer") element?.querySelector<HTMLElement>(FIRST_FIELD_SELECTOR)?.focus();
    return () => element?.close();
  }, [kind]);
  const handleCancel = (event: Event) => {
    event.preventDefault();
    onClose();
  };
  return (
    <dialog
      ref={dialogRef}
      class={kind}
      aria-label={title}
      onCancel={handleCancel}
      onMouseDown={(event) => event.target === dialogRef.current && handleCancel(event)}
    >
      <div class="dialog-frame">
        <header>
          <h2>{title}</h2>
          <button class="icon-button" aria-label="Close" onClick={onClose}>
            <X />
          </button>
        </header>
        <div class="dialog-body">{children}</div>
      </div>
    </dialog>
  );
}
