import { useLayoutEffect, useState } from "preact/hooks";

/** An event emitter that components subscribe to with `useSignal`. */
export class Signal {
  private count = 0;
  private readonly listeners = new Set<(count: number) => void>();

  emit(): void {
    this.count++;
    for (const listener of this.listeners) listener(this.count);
  }

  get emitCount(): number {
    return this.count;
  }

  subscribe(listener: (count: number) => void): () => void {
    this.listeners.add(listener);
    listener(this.count);
    return () => this.listeners.delete(listener);
  }
}

/** Returns the emit count of `signal`, and re-renders the component on each emit. */
export function useSignal(signal: Signal): number {
  const [, setEmitCount] = useState(signal.emitCount);
  useLayoutEffect(() => signal.subscribe(setEmitCount), [signal]);
  return signal.emitCount;
}
