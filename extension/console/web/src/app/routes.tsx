import {
  Boxes,
  Braces,
  History as Clock,
  Gauge,
  HeartPulse,
  type LucideIcon,
  Rabbit,
  ScrollText,
  Send,
  Server,
} from "lucide-preact";
import type { FunctionComponent } from "preact";
import { Actions } from "../pages/actions/Actions";
import { Cluster } from "../pages/Cluster";
import { History } from "../pages/history/History";
import { Alerts } from "../pages/matches/Alerts";
import { Evidence } from "../pages/matches/Evidence";
import { Nodes } from "../pages/nodes/Nodes";
import { Overview } from "../pages/Overview";
import { Peers } from "../pages/peers/Peers";
import { isTopology } from "../pages/rabbitmq/api";
import { RabbitMQ } from "../pages/rabbitmq/RabbitMQ";
import { EditRule, EditSchema } from "../pages/rules/Edit";
import { Rule } from "../pages/rules/Rule";
import { Rules } from "../pages/rules/Rules";
import { Schema } from "../pages/schemas/Schema";
import { Schemas } from "../pages/schemas/Schemas";
import type { Session } from "./session";

interface Route {
  path: string;
  component: FunctionComponent;
}

interface Section extends Route {
  title: string;
  icon: LucideIcon;
  shown?: (session: Session) => boolean;
}

const hasRules = (session: Session) => session.processors.length > 0;

/** The pages in the sidebar. */
export const sections: Section[] = [
  { path: "/", title: "Overview", icon: Gauge, component: Overview },
  { path: "/rules", title: "Rules", icon: ScrollText, component: Rules, shown: hasRules },
  { path: "/schemas", title: "Schemas", icon: Braces, component: Schemas, shown: hasRules },
  { path: "/nodes", title: "Nodes", icon: Server, component: Nodes },
  { path: "/peers", title: "Peers", icon: HeartPulse, component: Peers, shown: hasRules },
  { path: "/history", title: "History", icon: Clock, component: History },
  { path: "/actions", title: "Actions", icon: Send, component: Actions },
  {
    path: "/rabbitmq",
    title: "RabbitMQ",
    icon: Rabbit,
    component: RabbitMQ,
    shown: (session) => session.probes.some(isTopology),
  },
  { path: "/cluster", title: "Cluster", icon: Boxes, component: Cluster, shown: (session) => session.clustered },
];

/** The pages that those lead to. */
export const details: (Route & { under: string })[] = [
  { path: "/alerts", under: "/", component: Alerts },
  { path: "/matches/:uid", under: "/rules", component: Evidence },
  { path: "/new-rule", under: "/rules", component: EditRule },
  { path: "/rules/:name", under: "/rules", component: Rule },
  { path: "/rules/:name/edit", under: "/rules", component: EditRule },
  { path: "/new-schema", under: "/schemas", component: EditSchema },
  { path: "/schemas/:name", under: "/schemas", component: Schema },
  { path: "/schemas/:name/edit", under: "/schemas", component: EditSchema },
];
