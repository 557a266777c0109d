// Requests to the two endpoints. Each rejects with an Error whose message can be shown as it is.

const ENDPOINT = location.origin + location.pathname.replace(/\/ui$/, "");
const TIMEOUT_MILLIS = 10_000;

export function readReport(jobText) {
  return request(jobText ? `${ENDPOINT}?job=${encodeURIComponent(jobText)}` : ENDPOINT);
}

export function readSlot(scheduler, {level, index}) {
  return request([ENDPOINT, ...[scheduler, level, index].map(encodeURIComponent)].join("/"));
}

export async function sendAction(controlUrl, action) {
  const {csrfHeader, csrfToken} = await request(controlUrl);
  const post = token => request(controlUrl, {
    method: "POST",
    headers: {"Content-Type": "application/json", ...(csrfHeader && {[csrfHeader]: token})},
    body: JSON.stringify(action),
  });
  try {
    return await post(csrfToken);
  } catch (error) {
    // Set up for single-page applications, Spring Security takes only the token in its cookie.
    const cookieToken = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/)?.[1];
    if (error.cause === 403 && cookieToken) return post(cookieToken);
    throw error;
  }
}

async function request(url, options = {}) {
  let response;
  try {
    response = await fetch(url, {
      ...options,
      headers: {Accept: "application/json", ...options.headers},
      cache: "no-store",
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MILLIS),
    });
  } catch (error) {
    throw new Error(error.name === "TimeoutError"
        ? "The application does not answer."
        : "The application cannot be reached.");
  }
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new Error(reasonFor(response, body), {cause: response.status});
}

function reasonFor({status, type, ok}, body) {
  if (status === 401 || type === "opaqueredirect") return "You are not logged in. Reload the page.";
  if (status === 403) return "Your login does not allow this.";
  if (ok) return "The application's reply cannot be read.";
  // The endpoints' own refusals have this one field. Spring's error pages have more.
  if (body?.error && Object.keys(body).length === 1) return `${body.error}.`;
  return `The application answers with HTTP ${status}.`;
}
