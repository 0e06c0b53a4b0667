// Registers the ECharts modules that the app uses. It is imported dynamically to defer their
// initialization.
import { BarChart, LineChart, type BarSeriesOption, type LineSeriesOption } from "echarts/charts";
import { GridSimpleComponent, type GridComponentOption } from "echarts/components";
import { init, use as register, type ComposeOption } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";

register([BarChart, LineChart, GridSimpleComponent, SVGRenderer]);

export type ChartOption = ComposeOption<BarSeriesOption | LineSeriesOption | GridComponentOption>;
export const createChart = (element: HTMLElement) => init(element, null, { renderer: "svg" });
export type ChartInstance = ReturnType<typeof createChart>;
