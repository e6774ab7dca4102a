import type { TrafficPoint } from "../api/schema";
import { Chart, palette } from "../ui/Chart";
import { Card, Empty } from "../ui/layout";

export function RateCharts({ trend }: { trend: TrafficPoint[] }) {
  const times = trend.map((point) => Date.parse(point.time));
  const chart = (label: string, values: number[], color?: string) => (
    <Card title={`${label} a second`}>
      {trend.length < 2 ? (
        <Empty title="Measuring">The chart starts in a few seconds.</Empty>
      ) : (
        <Chart label={`${label} a second`} height={140} times={times} series={[{ label, values, color, shape: "area" }]} />
      )}
    </Card>
  );
  return (
    <div class="columns">
      {chart(
        "Events",
        trend.map((point) => point.events_per_second),
      )}
      {chart(
        "Matches",
        trend.map((point) => point.matches_per_second),
        palette[1],
      )}
    </div>
  );
}
