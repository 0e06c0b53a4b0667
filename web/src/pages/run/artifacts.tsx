import { Paperclip } from "lucide-preact";
import { useState } from "preact/hooks";
import { buildApiUrl } from "../../api/client";
import type { AttemptArtifact } from "../../api/schema";
import { staticExportKind } from "../../api/static_export";
import { formatBytes } from "../../format";

function ArtifactPreview({
  artifact: { name, content_type },
  url,
}: {
  artifact: AttemptArtifact;
  url: string;
}) {
  const [hasLoadError, setLoadError] = useState(false);
  const handleLoadError = () => setLoadError(true);
  if (hasLoadError) return null;
  if (/^image\/(png|jpeg|gif|webp)/.test(content_type)) {
    return (
      <a class="preview" href={url} target="_blank" rel="noreferrer">
        <img src={url} alt={`Open ${name}`} loading="lazy" onError={handleLoadError} />
      </a>
    );
  }
  if (!/^video\/(mp4|webm)/.test(content_type)) return null;
  return (
    <div class="preview">
      <video src={url} aria-label={name} controls preload="metadata" onError={handleLoadError} />
    </div>
  );
}

function ArtifactItem({ artifact }: { artifact: AttemptArtifact }) {
  const { name, key, path, size_bytes } = artifact;
  const url = key && !staticExportKind ? buildApiUrl("/artifacts", { key, name }) : null;
  const unavailableText = key ? "Not in this saved copy" : `Not uploaded${path && `: ${path}`}`;
  return (
    <li class="card">
      <div class="line">
        <Paperclip />
        {url ? (
          <a class="clip link" href={url} download={name}>
            {name}
          </a>
        ) : (
          <span class="clip">{name}</span>
        )}
        <span class="clip detail">
          {url ? size_bytes > 0 && formatBytes(size_bytes) : unavailableText}
        </span>
      </div>
      {url && <ArtifactPreview artifact={artifact} url={url} />}
    </li>
  );
}

export function ArtifactList({ artifacts }: { artifacts: AttemptArtifact[] }) {
  return (
    <>
      <h3>Artifacts</h3>
      <ul class="artifacts">
        {artifacts.map((artifact, index) => (
          <ArtifactItem key={index} artifact={artifact} />
        ))}
      </ul>
    </>
  );
}
