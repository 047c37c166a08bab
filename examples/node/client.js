// Enrols a person and names the faces in a photo:  node client.js NAME PORTRAIT PHOTO
// Run `npm install && npm run generate` first. It reads MIEN_SERVER and MIEN_TOKEN.

import { readFileSync } from "node:fs";
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { Gateway } from "./generated/mien/v1/gateway_pb.js";
import { Verification } from "./generated/mien/v1/verification_pb.js";

const [name, portrait, photo] = process.argv.slice(2);
const { MIEN_SERVER = "127.0.0.1:7070", MIEN_TOKEN = "" } = process.env;

const transport = createGrpcTransport({ baseUrl: `http://${MIEN_SERVER}` });
const options = { timeoutMs: 30_000, headers: { authorization: `Bearer ${MIEN_TOKEN}` } };
const image = (path) => ({ name: path, content: { case: "file", value: readFileSync(path) } });

await createClient(Verification, transport).enroll({ name, photos: [image(portrait)] }, options);
const { faces } = await createClient(Gateway, transport).analyzePhoto(image(photo), options);
for (const face of faces) console.log(face.person ?? "(unnamed)", face.box);
