import { drawCharts } from "./charts.js";
import { watchForms } from "./forms.js";
import { stayLive } from "./live.js";
import { watchReplay } from "./replay.js";

drawCharts();
watchForms();
watchReplay();
if (document.body.dataset.live === "yes") stayLive();
