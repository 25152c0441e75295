/* The timeline: its axis, and zooming by wheel, drag, keys and buttons. */
/* global element, printable, format */
/* exported Timeline */
"use strict";

const AXIS_PIXELS = 22;
const LANE_GAP_PIXELS = 3;
const TICK_PIXELS = 110;
const MIN_SPAN_NS = 100;

/* With as many digits as tell it from the next tick. */
function tickLabel(ns, stepNs, endNs) {
    const [unit, size] = [["s", 1e9], ["ms", 1e6], ["\u00b5s", 1e3]].find(([, each]) => endNs >= each) || ["ns", 1];
    return `${(ns / size).toFixed(Math.max(0, Math.ceil(Math.log10(size / stepNs) - 1e-9)))} ${unit}`;
}

class Timeline {
    constructor(lanes, startNs, durationNs) {
        this.lanes = lanes;
        this.start = startNs;
        this.end = startNs + Math.max(durationNs, MIN_SPAN_NS);
        this.canvas = element("canvas");
        this.canvas.tabIndex = 0;
        this.canvas.setAttribute("aria-label", "Timeline. Plus and minus zoom, the arrows move, and 0 shows all.");
        this.height = lanes.reduce((sum, lane) => sum + lane.height, AXIS_PIXELS);
        this.canvas.style.height = this.height + "px";
        this.range = element("output", "faint");
        this.tip = element("div", "tip");
        this.tip.hidden = true;
        const controls = element("div", "controls", ...this.buttons(), this.range);
        this.node = element("div", "", controls, this.canvas, this.tip);
        this.listenToPointer();
        new ResizeObserver(() => this.draw()).observe(this.canvas);
        matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    }

    buttons() {
        const actions = [
            ["Zoom in", ["+", "=", "w"], () => this.zoom(0.5, 0.5)],
            ["Zoom out", ["-", "s"], () => this.zoom(2, 0.5)],
            ["Earlier", ["ArrowLeft", "a"], () => this.move(-0.25)],
            ["Later", ["ArrowRight", "d"], () => this.move(0.25)],
            ["All", ["0", "Home"], () => this.show(0, this.end)],
        ];
        this.canvas.onkeydown = event => {
            const found = actions.find(([, keys]) => keys.includes(event.key));
            if (found && !event.ctrlKey && !event.metaKey && !event.altKey) {
                event.preventDefault();
                found[2]();
            }
        };
        return actions.map(([label, keys, onclick]) =>
            Object.assign(element("button", "", label), {onclick, title: `Key: ${keys[0]}`}));
    }

    listenToPointer() {
        const canvas = this.canvas;
        let lastX = 0;
        canvas.addEventListener("wheel", event => {
            /* Over the labels the wheel scrolls the page, which a tall timeline would otherwise trap. */
            if (event.offsetX < this.left)
                return;
            event.preventDefault();
            if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
                this.move(event.deltaX / this.width);
            else
                this.zoom(Math.exp(event.deltaY / (event.deltaMode ? 12 : 400)), this.fractionAt(event));
        }, {passive: false});
        canvas.onpointerdown = event => {
            lastX = event.clientX;
            canvas.setPointerCapture(event.pointerId);
        };
        canvas.onpointermove = event => {
            if (canvas.hasPointerCapture(event.pointerId))
                this.move((lastX - event.clientX) / this.width);
            lastX = event.clientX;
            this.explain(event);
        };
        canvas.onpointerleave = () => (this.tip.hidden = true);
    }

    fractionAt(event) {
        return (event.offsetX - this.left) / this.width;
    }

    zoom(factor, fixedFraction) {
        const span = Math.max(this.span * factor, MIN_SPAN_NS);
        this.show(this.from + (this.span - span) * fixedFraction, span);
    }

    move(fraction) {
        this.show(this.from + this.span * fraction, this.span);
    }

    show(from, span) {
        this.span = Math.min(span, this.end - this.start);
        this.from = Math.min(Math.max(from, this.start), this.end - this.span);
        this.range.textContent = `${format.duration(this.span)} from ${format.duration(this.from)}`;
        this.draw();
    }

    explain(event) {
        let bottom = AXIS_PIXELS;
        const lane = event.offsetY >= bottom && this.lanes.find(each => event.offsetY < (bottom += each.height));
        const time = this.from + this.fractionAt(event) * this.span;
        const lines = !lane ? [] : time < this.from ? [lane.label] : lane.describe(time, this.span / this.width);
        this.tip.textContent = "";
        this.tip.append(...lines.map(line => element("p", "", line)));
        this.tip.hidden = !lines.length;
        this.tip.style.left = Math.max(0, Math.min(event.clientX + 12, innerWidth - this.tip.offsetWidth - 24)) + "px";
        this.tip.style.top = event.clientY + 16 + "px";
    }

    view(pen) {
        const style = getComputedStyle(this.canvas);
        return {
            from: this.from,
            to: this.from + this.span,
            width: this.width,
            x: time => (time - this.from) / this.span * this.width,
            colour: name => style.getPropertyValue("--" + name),
            write(text, x, y, room) {
                const share = room / pen.measureText(text).width;
                const kept = Math.max(Math.floor(text.length * share) - 2, 0);
                pen.fillText(share < 1 ? text.slice(0, kept) + "\u2026" : text, x, y, room);
            },
        };
    }

    drawAxis(pen, view) {
        const least = this.span * TICK_PIXELS / this.width;
        const step = [1, 2, 5, 10].map(each => each * 10 ** Math.floor(Math.log10(least))).find(each => each >= least);
        for (let index = 0; index <= this.width / TICK_PIXELS; index++) {
            const time = (Math.ceil(view.from / step) + index) * step;
            pen.fillStyle = view.colour("line");
            pen.fillRect(Math.round(view.x(time)), 2, 1, this.height);
            pen.fillStyle = view.colour("faint");
            const label = tickLabel(time, step, view.to);
            if (view.x(time) + 5 + pen.measureText(label).width <= this.width)
                pen.fillText(label, view.x(time) + 5, AXIS_PIXELS / 2);
        }
    }

    draw() {
        const whole = this.canvas.clientWidth;
        if (!whole)
            return;
        this.left = Math.min(190, Math.floor(whole / 3));
        this.width = whole - this.left;
        this.canvas.width = whole * devicePixelRatio;
        this.canvas.height = this.height * devicePixelRatio;
        const pen = this.canvas.getContext("2d");
        const view = this.view(pen);
        pen.scale(devicePixelRatio, devicePixelRatio);
        pen.translate(this.left, 0);
        pen.font = "12px system-ui, sans-serif";
        pen.textBaseline = "middle";
        this.drawAxis(pen, view);
        let top = AXIS_PIXELS;
        for (const lane of this.lanes) {
            lane.draw(pen, view, top + LANE_GAP_PIXELS, lane.height - 2 * LANE_GAP_PIXELS);
            pen.clearRect(-this.left, top, this.left, lane.height);
            pen.fillStyle = view.colour(lane.isHeading ? "accent" : "text");
            const room = lane.isHeading ? whole : this.left - 8;
            view.write(printable(lane.label), -this.left, top + lane.height / 2, room);
            top += lane.height;
        }
    }
}
