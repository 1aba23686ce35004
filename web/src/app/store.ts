// Records by name in IndexedDB, which all of the page's tabs share.
const TABLE = "files";

function settled<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export class Store<Row extends { name: string }> {
  /** Called when another tab has changed the rows. */
  onchange = () => {};
  private readonly channel = new BroadcastChannel(TABLE);
  private database?: Promise<IDBDatabase>;

  constructor() {
    this.channel.onmessage = () => this.onchange();
  }

  async all(): Promise<Row[]> {
    return settled((await this.open()).transaction(TABLE).objectStore(TABLE).getAll() as IDBRequest<Row[]>);
  }

  /** Makes every change or none. */
  async update(rows: Row[], removed: string[]): Promise<void> {
    const transaction = (await this.open()).transaction(TABLE, "readwrite");
    for (const name of removed) transaction.objectStore(TABLE).delete(name);
    for (const row of rows) transaction.objectStore(TABLE).put(row);
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    this.channel.postMessage(null);
  }

  private async open(): Promise<IDBDatabase> {
    if (this.database) return this.database;
    const request = indexedDB.open("podplan", 1);
    request.onupgradeneeded = () => request.result.createObjectStore(TABLE, { keyPath: "name" });
    return (this.database = settled(request));
  }
}
