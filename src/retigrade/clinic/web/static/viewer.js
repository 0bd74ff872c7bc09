// Zoom and pan, by wheel, drag, pinch or keys.

const MOST_ZOOM = 12;

export class Viewer {
  #zoom = 1;
  #corner = [0, 0]; // of the stage, as a share of the frame
  #pointers = new Map();

  constructor(frame) {
    this.frame = frame;
    this.stage = frame.querySelector(".stage");
    frame.addEventListener("load", () => this.#measureGreen(), { capture: true });
    this.#measureGreen();
    frame.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(event.deltaY < 0 ? 1.2 : 1 / 1.2, this.#place(event));
    }, { passive: false });
    frame.addEventListener("dblclick", (event) => this.zoomBy(this.#zoom > 1 ? 0 : 3, this.#place(event)));
    frame.addEventListener("pointerdown", (event) => {
      frame.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, this.#place(event));
    });
    frame.addEventListener("pointermove", (event) => this.#drag(event));
    frame.addEventListener("lostpointercapture", (event) => this.#pointers.delete(event.pointerId));
  }

  zoomBy(factor, about = [0.5, 0.5]) {
    const zoom = Math.min(Math.max(this.#zoom * factor, 1), MOST_ZOOM);
    this.#corner = this.#corner.map((corner, axis) => about[axis] - (about[axis] - corner) * zoom / this.#zoom);
    this.#zoom = zoom;
    this.panBy(0, 0);
  }

  panBy(...shift) {
    this.#corner = this.#corner.map((corner, axis) => Math.min(Math.max(corner + shift[axis], 1 - this.#zoom), 0));
    // By size and not by a transform, which would thicken the outlines.
    const [left, top, width] = [...this.#corner, this.#zoom].map((share) => `${100 * share}%`);
    Object.assign(this.stage.style, { left, top, width, height: width });
  }

  // Cameras differ widely in how much green they give, so the red-free view is levelled.
  #measureGreen() {
    const retina = this.stage.querySelector(".retina");
    if (!retina?.naturalWidth) return;
    const side = retina.naturalWidth;
    const canvas = new OffscreenCanvas(16, 16).getContext("2d");
    canvas.drawImage(retina, side / 4, side / 4, side / 2, side / 2, 0, 0, 16, 16);
    const greens = canvas.getImageData(0, 0, 16, 16).data.filter((_, at) => at % 4 === 1).sort();
    this.stage.style.setProperty("--gain", 125 / Math.max(greens[greens.length / 2], 20));
  }

  #place(event) {
    const box = this.frame.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const after = this.#place(event);
    const other = [...this.#pointers.values()].find((place) => place !== before);
    this.#pointers.set(event.pointerId, after);
    if (!other) return this.panBy(after[0] - before[0], after[1] - before[1]);
    const reach = (place) => Math.hypot(place[0] - other[0], place[1] - other[1]) || 1e-3;
    this.zoomBy(reach(after) / reach(before), other);
  }
}
