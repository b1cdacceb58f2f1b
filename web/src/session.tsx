import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { apiUrl, request, storeToken, useAction } from "./api";
import { ApiError, asApiError } from "./error";
import type { Session } from "./types";

/** `restart` loads everything again, after the token has changed. */
export const SessionContext = createContext<{
  session?: Session;
  isRevoked?: boolean;
  restart: () => void;
}>({
  restart: () => undefined,
});

export function useCanWrite(project: string): boolean {
  const { session } = useContext(SessionContext);
  if (!session || (session.project !== null && session.project !== project)) return false;
  return session.access === "write" || session.access === "admin";
}

export function SignInForm() {
  const { restart } = useContext(SessionContext);
  const [token, setToken] = useState("");
  const [remember, setRemember] = useState(false);
  const { busy, error, run } = useAction();

  const signIn = async () => {
    const secret = token.trim();
    const refusal = new ApiError(
      "The server does not know this token. It may be mistyped or revoked.",
      401,
    );
    if (!/^[!-~]+$/.test(secret)) throw refusal;
    const session = await request<Session>(apiUrl("session"), {}, secret).catch(
      (error: unknown) => {
        throw asApiError(error).status === 401 ? refusal : error;
      },
    );
    if (!session.signed_in) throw refusal;
    storeToken(secret, remember);
    restart();
  };
  return (
    <form
      class="stack sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        run(signIn);
      }}
    >
      <label class="field">
        <span>Access token</span>
        <input
          type="password"
          required
          autocomplete="current-password"
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
      </label>
      <label class="check">
        <input type="checkbox" checked={remember} onChange={() => setRemember(!remember)} />
        Stay signed in on this device
      </label>
      {error && (
        <p role="alert" class="fail">
          {error.message}
        </p>
      )}
      <button class="primary" disabled={busy}>
        Sign in
      </button>
      <p class="muted small">
        The server's administrator makes tokens with <code>ptxtrack token create</code>.
      </p>
    </form>
  );
}
