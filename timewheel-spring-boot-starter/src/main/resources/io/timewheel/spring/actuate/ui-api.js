// Requests to the two endpoints. Each rejects with an Error whose message can be shown as it is.

const ENDPOINT = location.origin + location.pathname.replace(/\/ui\/?$/, "");
const TIMEOUT_MILLIS = 10_000;

/**
 * Whether requests say that they come from a script. Spring Security then answers an expired login with
 * a bare 401, and not with a challenge that makes the browser ask for a password at every refresh.
 * HTTP Basic needs that challenge, so a 401 before any success turns this off.
 */
let asScript = true;
let hasSucceeded = false;

/** An action was sent, but no reply says whether it was taken. */
export class UnknownOutcome extends Error {}

/** `runsOf` has the names of the durable jobs whose recent runs are wanted. */
export function readReport(jobText, runsOf = []) {
  const query = new URLSearchParams(Object.entries({job: jobText, runs: runsOf.join()}).filter(([, value]) => value));
  return request(query.toString() ? `${ENDPOINT}?${query}` : ENDPOINT);
}

export function readSlot(scheduler, {level, index}) {
  return request([ENDPOINT, ...[scheduler, level, index].map(encodeURIComponent)].join("/"));
}

/** `control` is the control endpoint's URL as the report gives it. */
export async function sendAction(control, action) {
  const url = new URL(control, `${ENDPOINT}/ui`);
  const {csrfHeader, csrfToken} = await request(url);
  const post = token => request(url, {
    method: "POST",
    headers: {"Content-Type": "application/json", ...(csrfHeader && {[csrfHeader]: token})},
    body: JSON.stringify(action),
  }).catch(error => {
    throw error.cause?.refused ? error : new UnknownOutcome(error.message);
  });
  try {
    return await post(csrfToken);
  } catch (error) {
    // Set up for single-page applications, Spring Security takes only the token in its cookie.
    const cookieToken = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/)?.[1];
    if (error.cause?.status === 403 && cookieToken) return post(cookieToken);
    throw error;
  }
}

async function request(url, options = {}) {
  const headers = {Accept: "application/json", ...(asScript && {"X-Requested-With": "XMLHttpRequest"})};
  let response;
  try {
    response = await fetch(url, {
      ...options,
      headers: {...headers, ...options.headers},
      cache: "no-store",
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MILLIS),
    });
  } catch (error) {
    throw new Error(error.name === "TimeoutError"
        ? "The application does not answer."
        : "The application cannot be reached.");
  }
  if (response.status === 401 && asScript && !hasSucceeded) {
    asScript = false;
    return request(url, options);
  }
  const body = await response.json().catch(() => null);
  if (response.ok && body) {
    hasSucceeded = true;
    return body;
  }
  throw new Error(reasonFor(response, body), {cause: {status: response.status, refused: isRefusal(response, body)}});
}

/** Any other error may come from a proxy that gave up while the application went on. */
function isRefusal({status, type}, body) {
  return type === "opaqueredirect" || (status >= 400 && status < 500) || isOwnError(body);
}

/** The endpoints' own refusals have this one field. Spring's error pages have more. */
function isOwnError(body) {
  return Boolean(body?.error) && Object.keys(body).length === 1;
}

function reasonFor({status, type, ok}, body) {
  if (status === 401 || type === "opaqueredirect") return "You are not logged in. Reload the page.";
  if (status === 403) return "Your login does not allow this.";
  if (ok) return "The application's reply cannot be read.";
  if (isOwnError(body)) return `${body.error}.`;
  return `The application answers with HTTP ${status}.`;
}
