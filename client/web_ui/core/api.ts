// Requests to the client.

export class ApiError extends Error {
  // The status is 0 if there was no answer.
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const prefix = "api/v1/";

export async function request<T>(method: string, path: string, body?: object): Promise<T> {
  let reply: Response;
  try {
    reply = await fetch(prefix + path, { method, body: body ? JSON.stringify(body) : null });
  } catch {
    throw new ApiError(0, "the client does not answer");
  }
  const json: unknown = await reply.json().catch(() => null);
  if (reply.ok && json !== null) return json as T;
  const message = (json as { error?: { message: string } } | null)?.error?.message;
  throw new ApiError(reply.status, message ?? `the client answered with status ${reply.status}`);
}

export function get<T>(path: string): Promise<T> {
  return request<T>("GET", path);
}

export function post<T>(path: string, body?: object): Promise<T> {
  return request<T>("POST", path, body);
}

// Empty parameters are left out.
export function withQuery(path: string, parameters: Record<string, string | number>): string {
  const pairs = Object.entries(parameters).filter(([, value]) => value !== "");
  return `${path}?${new URLSearchParams(pairs.map(([name, value]) => [name, String(value)])).toString()}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
