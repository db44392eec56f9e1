// browse fills an element with the pages of an album, as browse.go describes one.
function browse(root, album) {
  const unpack = (text) => new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
  const pictures = unpack(album.Pictures);
  const spectra = unpack(album.Spectra);
  const axis = album.Axis ?? [];
  const add = (parent, tag, style, properties = {}) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.style.cssText = style;
    return parent.appendChild(element);
  };

  root.replaceChildren();
  root.style.cssText = "font: 13px sans-serif; background: white; color: black; padding: 6px; max-width: 900px";
  const bar = add(root, "div", "display: flex; flex-wrap: wrap; gap: 8px; align-items: center");
  const last = album.Titles.length - 1;
  const back = add(bar, "button", "", { textContent: "◀", ariaLabel: "Previous", hidden: last === 0 });
  const slider = add(bar, "input", "", { type: "range", min: 0, max: last, value: 0, ariaLabel: "Page", hidden: last === 0 });
  const forward = add(bar, "button", "", { textContent: "▶", ariaLabel: "Next", hidden: last === 0 });
  const title = add(bar, "output", "font-weight: bold");
  const row = add(root, "div", "display: flex; flex-wrap: wrap; gap: 8px; align-items: center; margin: 6px 0");
  const picture = add(row, "canvas", "width: 220px; image-rendering: pixelated; border: 1px solid #777", { width: album.Cols, height: album.Rows });
  const graph = add(row, "canvas", "flex: 1; min-width: 280px; height: 260px; cursor: crosshair; touch-action: pan-y");
  const footer = add(root, "div", "color: #666");
  if (album.Rows === 0) picture.remove();
  if (axis.length === 0) graph.remove();

  const least = (values) => values.filter(Number.isFinite).reduce((a, b) => (b < a ? b : a), Infinity);
  const greatest = (values) => values.filter(Number.isFinite).reduce((a, b) => (b > a ? b : a), -Infinity);
  const padding = album.Stems ? Math.max(0.03 * (greatest(axis) - least(axis)), 0.1) : 0;
  const whole = [least(axis) - padding, greatest(axis) + padding];
  const margin = { left: 64, right: 12, top: 8, bottom: 40 };
  let range = whole; // nm
  let dragged = null; // the two ends of a drag, in pixels

  // drawPicture shades from white to blue, and to red below zero. It returns the words for that scale.
  function drawPicture(page) {
    const values = pictures.subarray(page * album.Rows * album.Cols, (page + 1) * album.Rows * album.Cols);
    const top = Math.max(greatest(values.map(Math.abs)), 0);
    const image = new ImageData(album.Cols, album.Rows);
    values.forEach((value, i) => {
      const full = value < 0 ? [213, 94, 0] : [0, 64, 128];
      const shade = full.map((channel) => 255 + ((channel - 255) * Math.abs(value)) / (top || 1));
      image.data.set([...(Number.isFinite(value) ? shade : [150, 150, 150]), 255], 4 * i);
    });
    picture.getContext("2d").putImageData(image, 0, 0);
    const keys = ["white is 0", top > 0 && `blue is ${+top.toPrecision(3)}`, least(values) < 0 && "red is below 0", !values.every(Number.isFinite) && "grey has no value"];
    return `The picture shows the ${album.Subject}: ${keys.filter(Boolean).join(", ")}.`;
  }

  // ticks returns round numbers between two others, about so many.
  function ticks(from, to, count) {
    const decade = 10 ** Math.floor(Math.log10((to - from) / count));
    const step = decade * [1, 2, 5, 10].find((digit) => (to - from) / (digit * decade) <= count);
    const first = Math.ceil(from / step);
    return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => +((first + i) * step).toPrecision(10));
  }

  function drawGraph(page) {
    const values = spectra.subarray(page * axis.length, (page + 1) * axis.length);
    const shown = values.filter((_, i) => axis[i] >= range[0] && axis[i] <= range[1]);
    const low = album.Stems || !shown.some(Number.isFinite) ? 0 : least(shown);
    const high = greatest(shown) > low ? low + 1.05 * (greatest(shown) - low) : low + 1;
    const [width, height] = [graph.clientWidth || 600, 260];
    const [across, up] = [width - margin.left - margin.right, height - margin.top - margin.bottom];
    const x = (nm) => margin.left + (across * (nm - range[0])) / (range[1] - range[0]);
    const y = (value) => margin.top + (up * (high - value)) / (high - low);
    graph.width = width * devicePixelRatio;
    graph.height = height * devicePixelRatio;
    const pen = graph.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px sans-serif";
    pen.strokeRect(margin.left, margin.top, across, up);
    pen.textAlign = "center";
    for (const nm of ticks(...range, across / 70)) {
      pen.fillRect(x(nm), margin.top + up, 1, 4);
      pen.fillText(nm, x(nm), margin.top + up + 17);
    }
    pen.fillText("Wavelength (nm)", margin.left + across / 2, height - 4);
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.fillText(album.Label, -margin.top - up / 2, 11);
    pen.restore();
    pen.textAlign = "right";
    for (const value of ticks(low, high, 6)) {
      pen.fillRect(margin.left - 4, y(value), 4, 1);
      pen.fillText(value, margin.left - 6, y(value) + 4);
    }
    pen.rect(margin.left, margin.top, across, up);
    pen.clip();
    pen.beginPath();
    values.forEach((value, i) => {
      if (album.Stems) pen.moveTo(x(axis[i]), y(0));
      else if (!Number.isFinite(values[i - 1])) pen.moveTo(x(axis[i]), y(value)); // the line breaks at a gap
      pen.lineTo(x(axis[i]), y(value));
    });
    pen.strokeStyle = "#0072b2";
    pen.lineWidth = album.Stems ? 2 : 1;
    pen.stroke();
    pen.fillStyle = "#0072b233";
    if (dragged) pen.fillRect(dragged[0], 0, dragged[1] - dragged[0], height);
    return `The spectrum runs from ${range[0].toFixed(3)} to ${range[1].toFixed(3)} nm: drag across it to zoom in, and click to zoom out.`;
  }

  function draw() {
    const page = slider.valueAsNumber;
    title.textContent = album.Titles[page];
    const notes = [album.Note && album.Note + ".", album.Rows > 0 && drawPicture(page), axis.length > 0 && drawGraph(page)];
    footer.textContent = notes.filter(Boolean).join(" ");
  }

  slider.oninput = draw;
  back.onclick = () => { slider.stepDown(); draw(); };
  forward.onclick = () => { slider.stepUp(); draw(); };
  graph.onpointerdown = (event) => {
    dragged = [event.offsetX, event.offsetX];
    graph.setPointerCapture(event.pointerId);
  };
  graph.onpointermove = (event) => {
    if (!dragged) return;
    dragged[1] = event.offsetX;
    draw();
  };
  graph.onpointercancel = () => { dragged = null; draw(); };
  graph.onpointerup = () => {
    if (!dragged) return;
    const across = graph.clientWidth - margin.left - margin.right;
    const nm = (pixel) => range[0] + ((range[1] - range[0]) * (pixel - margin.left)) / across;
    const chosen = [nm(Math.min(...dragged)), nm(Math.max(...dragged))];
    const isClick = Math.abs(dragged[1] - dragged[0]) < 4;
    range = isClick || chosen[1] - chosen[0] < 1e-5 ? whole : chosen;
    dragged = null;
    draw();
  };
  new ResizeObserver(draw).observe(root);
  draw();
}
