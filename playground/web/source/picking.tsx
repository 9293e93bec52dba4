import { useRef } from "preact/hooks";

interface Props {
  /** Of the hidden input. */
  id: string;
  label: string;
  take: (files: File[]) => void;
}

/** A button that asks for files. */
export function FileButton({ id, label, take }: Props) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" onClick={() => input.current?.click()}>
        {label}
      </button>
      <input
        id={id}
        type="file"
        multiple
        hidden
        ref={input}
        onChange={({ currentTarget }) => {
          if (currentTarget.files?.length) take([...currentTarget.files]);
          currentTarget.value = "";
        }}
      />
    </>
  );
}
