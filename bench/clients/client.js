// The benchmark's job, with amqplib. See README.md.
"use strict";

const amqp = require("amqplib");

const queue = "library";

async function publish(channel, seconds) {
  const end = performance.now() + seconds * 1000;
  let count = 0;
  while (performance.now() < end) {
    do {
      const body = Buffer.alloc(256);
      body.write(String(count).padStart(10, "0"));
      channel.sendToQueue(queue, body, { persistent: true });
    } while (++count % 100 !== 0);
    await channel.waitForConfirms();
  }
  channel.sendToQueue(queue, Buffer.alloc(0), { persistent: true });
  await channel.waitForConfirms();
  console.log(count);
}

async function consume(channel) {
  await channel.prefetch(100);
  let count = 0;
  let start;
  await new Promise((resolve, reject) => {
    const take = (message) => {
      if (!message) return; // The queue is deleted.
      start ??= performance.now();
      channel.ack(message);
      if (message.content.length === 0) return resolve();
      if (Number(message.content.toString("ascii", 0, 10)) !== count) {
        return reject(new Error(`message ${count} is missing`));
      }
      ++count;
    };
    channel.consume(queue, take).catch(reject);
  });
  console.log(count, (performance.now() - start) / 1000);
  await channel.deleteQueue(queue);
}

async function main(role, port, seconds) {
  const connection = await amqp.connect(`amqp://127.0.0.1:${port}`, { noDelay: true });
  const channel = await connection.createConfirmChannel();
  await channel.assertQueue(queue, { durable: true });
  await (role === "publish" ? publish(channel, Number(seconds)) : consume(channel));
  await connection.close();
}

main(...process.argv.slice(2));
