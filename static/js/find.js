import { pageData } from "./dom.js";
import { keepFresh } from "./fresh.js";
import { FloorMap } from "./map/floormap.js";
import { SubjectLayer } from "./map/subjects.js";

const markers = pageData("markers");
const map = await FloorMap.open(document.getElementById("map"), { floorId: markers[0]?.floor_id, anchors: false, scrollWheelZoom: false });
const layer = new SubjectLayer(map);
if (markers.length === 1) layer.select(markers[0].id);
keepFresh(() => layer.show(pageData("markers")));
