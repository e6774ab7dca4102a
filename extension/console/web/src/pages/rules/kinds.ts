import { rulePath, schemaPath } from "../links";

/** What can be written in the console, by the first part of its path. */
export const kinds = {
  rules: {
    title: "Rules",
    noun: "rule",
    path: rulePath,
    fresh: "/new-rule",
    exampleName: "busy_host",
    hint: "select host.name as node, avg(cpu) as cpu from host.stats#time(5 min) group by host.name",
    examples: {
      "An alert on a threshold": `@Alert(for='2 min') @Severity('warn') @Message('{node} is busy')
select host.name as node, avg(cpu) as cpu
from host.stats#time(1 min)
group by host.name
having avg(cpu) > 90;`,
      "Something that did not happen": `@Severity('error') @Message('{name} on {node} has not completed in ten minutes')
select s.job_id as job_id, s.name as name, s.host.name as node
from pattern [every s=job.start -> (timer:interval(10 min) and not job.complete(job_id = s.job_id))];`,
      "A summary by the quarter hour": `select host.name as node, avg(cpu) as cpu, max(memory) as memory
from host.stats#tumble(15 min)
group by host.name;`,
      "Errors in the logs": "select body from Log(severity >= 17);",
    } as Record<string, string>,
  },
  schemas: {
    title: "Schemas",
    noun: "schema",
    path: schemaPath,
    fresh: "/new-schema",
    exampleName: "FailedLogin",
    hint: "create schema Request(route string, status int, ms double)",
    examples: {
      "Events that are sent by name": "create schema Request(route string, status int, ms double);",
      "Lines of a text log": `@Parse('Failed password for (?:invalid user )?(?P<user>.*) from (?P<ip>\\S+) port')
create schema FailedLogin(user string, ip string);`,
    } as Record<string, string>,
  },
};

export type Kind = keyof typeof kinds;
