import type { ChartOption } from "./echarts";

export interface Series {
  name: string;
  /** The name of a custom property in tokens.css, so that the color depends on the theme. */
  color: string;
  values: (number | null)[];
}

export interface ChartData {
  /** The chart type. The series of a bar chart are stacked. */
  kind: "bar" | "line";
  labels: string[];
  series: Series[];
  /** The unit of the y axis. `time` values are in milliseconds. */
  unit: "count" | "percent" | "time";
  formatValue: (value: number | null) => string;
  /** Horizontal reference lines that span the plot. */
  referenceLines?: { name: string; value: number | null; lineStyle: "dashed" | "dotted" }[];
}

/** The margins around the plot area, in pixels. */
export const MARGINS = { left: 56, right: 16, top: 10, bottom: 26 };

const TIME_TICK_INTERVALS_MS = [1, 1000, 60_000, 3_600_000].flatMap((unit) =>
  (unit === 1 ? [1, 2, 5, 10, 20, 50, 100, 200, 500] : [1, 2, 5, 10, 15, 30]).map(
    (multiplier) => multiplier * unit,
  ),
);

/** Returns an axis scale whose tick interval is a round duration, not a power of ten. */
function buildTimeScale({ series, referenceLines = [] }: ChartData) {
  const allValues = [
    ...series.flatMap(({ values }) => values),
    ...referenceLines.map(({ value }) => value),
  ];
  const maxValue = Math.max(1, ...allValues.map((value) => value ?? 0));
  const interval = TIME_TICK_INTERVALS_MS.find((step) => maxValue <= 5 * step) ?? maxValue / 4;
  return { interval, max: Math.ceil(maxValue / interval) * interval };
}

function buildAxisScale(data: ChartData) {
  if (data.unit === "time") return buildTimeScale(data);
  if (data.unit === "count") return { minInterval: 1 };
  const getAxisMax = (range: { max: number }) => (range.max >= 95 ? 100 : null);
  return { scale: data.kind === "line", minInterval: 0.1, max: getAxisMax };
}

function buildSeriesOption({ kind, labels, series }: ChartData, { color, values }: Series) {
  const cssColor = `var(--${color})`;
  const commonOptions = {
    data: values,
    silent: true,
    emphasis: { disabled: true },
    itemStyle: { color: cssColor },
  };
  if (kind === "bar") {
    const itemStyle = { color: cssColor, borderRadius: series.length === 1 ? [3, 3, 0, 0] : 1 };
    return { ...commonOptions, type: kind, stack: "all", barMaxWidth: 24, itemStyle };
  }
  const isSparse = labels.length <= 31 || values.filter((value) => value !== null).length <= 31;
  const symbolOptions = {
    symbol: "circle",
    symbolSize: 5,
    showSymbol: isSparse,
    showAllSymbol: true,
  };
  return {
    ...commonOptions,
    ...symbolOptions,
    type: kind,
    connectNulls: true,
    lineStyle: { color: cssColor, width: 2 },
  };
}

function buildReferenceLineSeries({ referenceLines = [], labels }: ChartData) {
  return referenceLines.map(({ value, lineStyle }) => ({
    type: "line" as const,
    data: labels.map(() => value),
    silent: true,
    showSymbol: false,
    lineStyle: { color: "var(--text)", width: 1, opacity: 0.7, type: lineStyle },
  }));
}

const MAX_AXIS_LABELS = 8;

export function buildChartOption(data: ChartData): ChartOption {
  const labelStyle = { color: "var(--muted)", fontSize: 11, fontFamily: "Inter, sans-serif" };
  const interval = Math.ceil(data.labels.length / MAX_AXIS_LABELS) - 1;
  return {
    animation: false,
    grid: { ...MARGINS, outerBoundsMode: "none" },
    xAxis: {
      type: "category",
      data: data.labels,
      axisTick: { show: false },
      axisLine: { lineStyle: { color: "var(--border-strong)" } },
      axisLabel: { ...labelStyle, interval, hideOverlap: true, textMargin: [0, 8] },
    },
    yAxis: {
      type: "value",
      splitNumber: 3,
      ...buildAxisScale(data),
      splitLine: { lineStyle: { color: "var(--border)" } },
      axisLabel: {
        ...labelStyle,
        formatter: (value: number) => (value ? data.formatValue(value) : "0"),
      },
    },
    series: [
      ...data.series.map((series) => buildSeriesOption(data, series)),
      ...buildReferenceLineSeries(data),
    ],
  };
}
