// The benchmark's job, with amqp091-go. See README.md.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	queue = "library"
	batch = 100
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func publish(channel *amqp.Channel, duration time.Duration) {
	check(channel.Confirm(false))
	confirms := channel.NotifyPublish(make(chan amqp.Confirmation, batch))
	send := func(body []byte) {
		message := amqp.Publishing{DeliveryMode: amqp.Persistent, Body: body}
		check(channel.PublishWithContext(context.Background(), "", queue, false, false, message))
	}
	await := func(count int) {
		for ; count > 0; count-- {
			if !(<-confirms).Ack {
				log.Fatal("a message was not confirmed")
			}
		}
	}
	count := 0
	for start := time.Now(); time.Since(start) < duration; await(batch) {
		for end := count + batch; count < end; count++ {
			send(fmt.Appendf(make([]byte, 0, 256), "%010d", count)[:256])
		}
	}
	send(nil)
	await(1)
	fmt.Println(count)
}

func consume(channel *amqp.Channel) {
	check(channel.Qos(100, 0, false))
	count := 0
	var start time.Time
	for delivery := range must(channel.Consume(queue, "", false, false, false, false, nil)) {
		if count == 0 {
			start = time.Now()
		}
		check(delivery.Ack(false))
		if len(delivery.Body) == 0 {
			fmt.Println(count, time.Since(start).Seconds())
			must(channel.QueueDelete(queue, false, false, false))
			return
		}
		if must(strconv.Atoi(string(delivery.Body[:10]))) != count {
			log.Fatalf("message %d is missing", count)
		}
		count++
	}
	log.Fatal("the channel closed")
}

func main() {
	connection := must(amqp.Dial("amqp://127.0.0.1:" + os.Args[2]))
	channel := must(connection.Channel())
	must(channel.QueueDeclare(queue, true, false, false, false, nil))
	if os.Args[1] == "publish" {
		publish(channel, must(time.ParseDuration(os.Args[3]+"s")))
	} else {
		consume(channel)
	}
	check(connection.Close())
}
