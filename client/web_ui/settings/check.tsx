// Asking the client about a draft while it is typed, and showing what saving it would change.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf, post } from "../core/api";

export interface Check<T> {
  answer?: T;
  error?: string;
  fresh: boolean; // it is about the draft as it is now
}

const typingPauseMs = 200;

export function useCheck<T>(path: string, draft: object | null): Check<T> {
  const key = JSON.stringify(draft);
  const [last, setLast] = useState<{ key: string; answer?: T; error?: string }>({ key: "" });
  useEffect(() => {
    if (!draft) return setLast({ key });
    let wanted = true;
    const timer = window.setTimeout(() => {
      post<T>(path, draft).then(
        (answer) => wanted && setLast({ key, answer }),
        (error: unknown) => wanted && setLast({ key, error: messageOf(error) }),
      );
    }, typingPauseMs);
    return () => {
      wanted = false;
      window.clearTimeout(timer);
    };
  }, [key]);
  return { ...last, fresh: last.key === key };
}

export function Effects({ effects }: { effects: string[] }): JSX.Element {
  if (effects.length === 0) return <p class="dim">Saving changes nothing about how the client works.</p>;
  return (
    <ul class="effects" aria-label="What saving changes">
      {effects.map((effect) => (
        <li key={effect}>{effect}</li>
      ))}
    </ul>
  );
}
