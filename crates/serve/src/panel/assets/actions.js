// Posts a form, and gets a touch of the person's key if the server asks for one.

import { causeOf, load, request } from "./panel.js";

const NEEDS_TOUCH = 428;
const TOAST_MILLISECONDS = 6000;
// ES256, Ed25519 and RS256.
const ALGORITHMS = [-7, -8, -257];
let toastTimer;

const decode = (text) => Uint8Array.from(atob(text.replace(/-/g, "+").replace(/_/g, "/")), (one) => one.charCodeAt(0));
const encode = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes))).replace(/\+/g, "-").replace(/\//g, "_").replace(/=/g, "");

function tell(text, tone) {
  const toast = Object.assign(document.getElementById("toast"), { textContent: text, className: tone, hidden: false });
  clearTimeout(toastTimer);
  if (tone !== "warn") toastTimer = setTimeout(() => (toast.hidden = true), TOAST_MILLISECONDS);
}

async function createKey(name) {
  if (location.hostname !== "localhost") throw new Error("A key works only when the panel is opened as http://localhost");
  const random = () => crypto.getRandomValues(new Uint8Array(32));
  const credential = await navigator.credentials.create({
    publicKey: {
      rp: { id: "localhost", name: "assize" },
      user: { id: random(), name, displayName: name },
      // The server takes nothing from this step but the key, which then has to sign.
      challenge: random(),
      pubKeyCredParams: ALGORITHMS.map((alg) => ({ type: "public-key", alg })),
      authenticatorSelection: { userVerification: "required", residentKey: "discouraged" },
    },
  });
  return { id: encode(credential.rawId), public_key: encode(credential.response.getPublicKey()) };
}

async function sign({ nonce, challenge, keys }) {
  const allowCredentials = keys.map((id) => ({ type: "public-key", id: decode(id) }));
  const { rawId, response } = await navigator.credentials.get({
    publicKey: { rpId: "localhost", challenge: decode(challenge), allowCredentials, userVerification: "required" },
  });
  return {
    key: encode(rawId),
    nonce,
    client_data: encode(response.clientDataJSON),
    authenticator_data: encode(response.authenticatorData),
    signature: encode(response.signature),
  };
}

async function post(action, fields, touch) {
  const response = await request(`/panel/actions/${action}`, { method: "POST", body: JSON.stringify({ fields, touch }) });
  const body = await response.json();
  if (response.status === NEEDS_TOUCH && !touch) {
    tell(`Touch your key. ${body.detail}`, "warn");
    return post(action, fields, await sign(body.touch));
  }
  if (!response.ok) throw new Error(causeOf(body));
  return body.message;
}

export async function act(form, submitter) {
  if (form.ariaBusy) return;
  const fields = Object.fromEntries(new FormData(form, submitter));
  form.ariaBusy = "true";
  try {
    if (form.dataset.post === "enrol") Object.assign(fields, await createKey(fields.name));
    const message = await post(form.dataset.post, fields);
    await load({ force: true });
    tell(message, "info");
  } catch (error) {
    tell(error.name === "NotAllowedError" ? "No key was touched, so nothing was done" : error.message, "bad");
  } finally {
    form.ariaBusy = null;
  }
}
