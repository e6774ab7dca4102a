import type { Column, Diagnostic } from "../../api/schema";
import { Notice } from "../../ui/layout";

export const describe = ({ message, hint }: Diagnostic) => (hint ? `${message}\n${hint}` : message);

interface Props {
  of: Diagnostic[] | undefined;
  /** The file in sight. Any other is named. */
  source?: string;
  onJump?: (fault: Diagnostic) => void;
}

export function Faults({ of = [], source, onJump }: Props) {
  const place = (fault: Diagnostic) => {
    const words = `Line ${fault.line}, column ${fault.column}`;
    if (source && fault.file !== source)
      return (
        <strong>
          In {fault.file}, line {fault.line}
        </strong>
      );
    return onJump ? (
      <button type="button" class="info" onClick={() => onJump(fault)}>
        {words}
      </button>
    ) : (
      <strong>{words}</strong>
    );
  };
  return (
    <>
      {of.map((fault, index) => (
        <Notice key={index} tone={fault.warning ? "warn" : "bad"}>
          {fault.line > 0 && <>{place(fault)}: </>}
          {describe(fault)}
        </Notice>
      ))}
    </>
  );
}

export function Columns({ of }: { of: Column[] }) {
  return (
    <span class="pairs">
      {of.map(({ name, type }) => (
        <span key={name}>
          {name} <span class="muted">{type}</span>
        </span>
      ))}
    </span>
  );
}
