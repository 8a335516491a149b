import { change, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { Problem } from "../core/problem.js";
import { knownVhosts } from "../core/session.js";
import { labelled, options } from "../widgets/fields.js";
import { form, openDialog, toast } from "../widgets/form.js";
import { card, columns, pageHeader } from "../widgets/layout.js";

function scopeField() {
  const field = labelled(
    "Scope",
    h("select", {}, h("option", { value: "" }, "The whole cluster"), options(knownVhosts())),
  );
  const path = () => (field.input.value ? ["definitions", field.input.value] : ["definitions"]);
  return { ...field, path };
}

function exportForm() {
  const scope = scopeField();
  const run = async () => {
    // As text, because parsing would round large numbers.
    const { text } = await send("GET", scope.path());
    const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    h("a", { href, download: `definitions-${new Date().toISOString().slice(0, 10)}.json` }).click();
    URL.revokeObjectURL(href);
  };
  return form(
    { verb: "Download", run },
    h(
      "p",
      { class: "muted" },
      "The whole cluster's file holds the hashes of its users' passwords. Keep it private.",
    ),
    scope.element,
  );
}

function importForm() {
  const scope = scopeField();
  const chooser = labelled("File", h("input", { type: "file", accept: ".json", required: true }));
  const ask = async () => {
    const [file] = chooser.input.files ?? [];
    const run = async () => {
      const text = await file.text().catch(() => {
        throw new Problem(`${file.name} cannot be read. If it has changed, choose it again.`);
      });
      await change("POST", scope.path(), text);
      toast(`Imported ${file.name}`);
    };
    openDialog(
      `Import ${file.name}?`,
      { verb: "Import", isDestructive: true, run },
      h(
        "p",
        {},
        "Its users, permissions and policies replace those of the same names. Nothing is deleted.",
      ),
    );
  };
  return form(
    { verb: "Import", run: ask },
    h(
      "p",
      { class: "muted" },
      "A file from Warren or RabbitMQ. If any entry is invalid, nothing changes.",
    ),
    chooser.element,
    scope.element,
  );
}

export function definitionsPage() {
  return [
    pageHeader("Definitions", {
      about:
        "Users, virtual hosts, permissions, policies, exchanges, queues and bindings, but no messages.",
    }),
    columns(card("Export", exportForm()), card("Import", importForm())),
  ];
}
