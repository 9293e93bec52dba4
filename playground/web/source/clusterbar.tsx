import { cluster, clusterId, dumps } from "./cluster.js";
import { unstored } from "./drafts.js";
import { openCluster } from "./files.js";
import { FileButton } from "./picking.js";
import { editor, open, recheck, setCluster, shown } from "./workspace.js";

/** Which cluster the editor's workloads are planned against. */
export function ClusterBar() {
  const current = cluster.value;
  return (
    <div class="toolbar cluster">
      <label for="cluster">Cluster</label>
      <select
        id="cluster"
        autocomplete="off"
        value={current?.id ?? ""}
        onChange={({ currentTarget }) => choose(currentTarget.value)}
      >
        <option value="">None</option>
        {dumps.value.map(({ id, name }) => (
          <option key={id} value={id} selected={id === current?.id}>
            {name}
          </option>
        ))}
      </select>
      {current && current.id !== shown.value.id && (
        <button
          type="button"
          title="Show the dump's text in the editor"
          onClick={() => {
            open(current);
            editor.focus();
          }}
        >
          Edit
        </button>
      )}
      <FileButton id="dump" label="Open a dump" take={openCluster} />
      {current && unstored.value.includes(current.id) && (
        <p class="hint">The browser cannot store this dump. After a reload, open it again.</p>
      )}
    </div>
  );
}

function choose(id: string): void {
  const dump = dumps.value.find((each) => each.id === id);
  if (dump) setCluster(dump);
  else {
    clusterId.value = undefined;
    recheck();
  }
}
