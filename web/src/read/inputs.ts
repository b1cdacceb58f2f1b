// What was dropped, pasted or chosen. A folder becomes one archive, so that the server sees the
// files of a JIT cache together.
export interface Input {
  name: string;
  contents: () => Promise<Blob>;
}

const BLOCK_BYTES = 512;
const encoder = new TextEncoder();

export function fileInput(file: File): Input {
  return { name: file.name, contents: () => Promise.resolve(file) };
}

export function textInput(text: string): Input {
  return fileInput(new File([text], "Pasted text"));
}

/** One member of a GNU tar archive: its header, its contents, and padding to a whole block. */
function tarMember(name: string, type: string, contents: Blob): BlobPart[] {
  const header = new Uint8Array(BLOCK_BYTES);
  const put = (offset: number, text: string) => header.set(encoder.encode(text), offset);
  const octal = (value: number, digits: number) => value.toString(8).padStart(digits, "0");
  put(0, name);
  put(100, "0000644");
  put(124, octal(contents.size, 11));
  put(148, `${" ".repeat(8)}${type}`);
  put(257, "ustar  ");
  put(
    148,
    `${octal(
      header.reduce((sum, byte) => sum + byte, 0),
      6,
    )}\0`,
  );
  return [header, contents, new Uint8Array(-contents.size & (BLOCK_BYTES - 1))];
}

async function childrenOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const all: FileSystemEntry[] = [];
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (some.length === 0) return all;
    all.push(...some);
  }
}

/** Each file's path goes before it in a member of type L, which has room for any length. */
async function tarMembers(entry: FileSystemEntry): Promise<BlobPart[]> {
  if (entry.isDirectory) {
    const children = await childrenOf(entry as FileSystemDirectoryEntry);
    return (await Promise.all(children.map(tarMembers))).flat();
  }
  const file = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
  const path = new Blob([entry.fullPath.slice(1), "\0"]);
  return [...tarMember("././@LongLink", "L", path), ...tarMember("file", "0", file)];
}

function folderInput(folder: FileSystemEntry): Input {
  const end = new Uint8Array(2 * BLOCK_BYTES);
  return {
    name: folder.name,
    contents: async () => new Blob([...(await tarMembers(folder)), end]),
  };
}

export function transferredInputs(data: DataTransfer): Input[] {
  const inputs = [...data.items].flatMap((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? folderInput(entry) : file ? fileInput(file) : [];
  });
  const text = data.getData("text/plain");
  return inputs.length === 0 && text ? [textInput(text)] : inputs;
}
