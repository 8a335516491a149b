import { change } from "../core/api.js";
import { h } from "../core/dom.js";
import { Problem } from "../core/problem.js";
import { checkbox, checkGroup, labelled, textField } from "./fields.js";
import { form, toast } from "./form.js";
import { card } from "./layout.js";
import { TypedRows } from "./typed_rows.js";

const usualProperties = {
  content_type: "application/json",
  correlation_id: "",
  message_id: "",
  reply_to: "",
  expiration: "60000",
  priority: 1,
};

/**
 * @param {string} vhost
 * @param {string} exchange
 * @param {string} [queue] Stands in for the routing key.
 */
export function publishCard(vhost, exchange, queue) {
  const key = textField("Routing key", { value: queue });
  const payload = labelled(
    "Payload",
    h("textarea", { rows: 4, class: "code", spellcheck: "false" }),
  );
  const persistent = checkbox("Persistent", true);
  const base64 = checkbox("The payload is in Base64");
  const headers = new TypedRows("Headers");
  const properties = new TypedRows("Properties", { Usual: usualProperties });
  const run = async () => {
    const { routed } = await change("POST", ["exchanges", vhost, exchange, "publish"], {
      routing_key: key.input.value,
      payload: payload.input.value,
      payload_encoding: base64.input.checked ? "base64" : "string",
      properties: {
        delivery_mode: persistent.input.checked ? 2 : 1,
        headers: headers.read(),
        ...properties.read(),
      },
    });
    if (!routed) throw new Problem("The message was dropped: no binding leads it to a queue.");
    toast("Published the message");
  };
  return card(
    "Publish a message",
    form(
      { verb: "Publish", run },
      queue === undefined && key.element,
      payload.element,
      checkGroup("Options", persistent, base64),
      h(
        "details",
        {},
        h("summary", {}, "Headers and properties"),
        h("div", { class: "stack" }, headers.element, properties.element),
      ),
    ),
  );
}
