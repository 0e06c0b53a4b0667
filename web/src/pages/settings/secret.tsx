import { CodeBlock } from "../../ui/text";

/** Renders a card footer with a newly generated `secret`, or nothing if it is empty. */
export function SecretFooter({ name, secret }: { name: string; secret?: string | null }) {
  if (!secret) return null;
  return (
    <footer>
      <div class="stack" role="status">
        <p>Copy the {name} now. It is not shown again.</p>
        <CodeBlock text={secret} label={name} />
      </div>
    </footer>
  );
}
