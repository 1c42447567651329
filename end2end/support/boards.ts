import type { RequestListener } from "node:http";
import { createRequire } from "node:module";
import express from "express";

export const BASE = "/admin/queues";

/** Each but the latest is installed in its own folder of boards/, with BullMQ 5. The latest has BullMQ 6. */
const FRAMEWORKS = {
  latest: onExpress,
  "6.21.3": onH3,
  "6.19.0": onExpress,
  "6.12.7": onExpress,
  "5.23.0": onFastify,
  "5.7.1": onExpress,
};

export type Version = keyof typeof FRAMEWORKS;

/** Hands bull-board the framework's adapter. */
type Create = (serverAdapter: unknown) => void;

/** Loads packages as an application with this version of bull-board would. */
export function packagesOf(version: Version): NodeJS.Require {
  return createRequire(new URL(version === "latest" ? "../" : `../boards/${version}/`, import.meta.url));
}

/** `queues` holds bull-board's adapters for them. */
export function serveBoard(version: Version, queues: unknown[]): Promise<RequestListener> {
  const load = packagesOf(version);
  const create: Create = (serverAdapter) => load("@bull-board/api").createBullBoard({ serverAdapter, queues });
  return FRAMEWORKS[version](load, create);
}

async function onExpress(load: NodeJS.Require, create: Create): Promise<RequestListener> {
  const adapter = new (load("@bull-board/express").ExpressAdapter)().setBasePath(BASE);
  create(adapter);
  return express().use(BASE, adapter.getRouter());
}

async function onFastify(load: NodeJS.Require, create: Create): Promise<RequestListener> {
  const adapter = new (load("@bull-board/fastify").FastifyAdapter)().setBasePath(BASE);
  create(adapter);
  const app = load("fastify")();
  await app.register(adapter.registerPlugin(), { prefix: BASE });
  await app.ready();
  return (request, response) => app.routing(request, response);
}

async function onH3(load: NodeJS.Require, create: Create): Promise<RequestListener> {
  const adapter = new (load("@bull-board/h3").H3Adapter)().setBasePath(BASE);
  create(adapter);
  const { createApp, toNodeListener } = load("h3");
  return toNodeListener(createApp().use(adapter.registerHandlers()));
}
