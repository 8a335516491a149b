import pika

from harness import becomes, eventually


def declare_with_messages(node, queue, count):
    with node.connect() as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.queue_declare(queue, durable=True)
        for number in range(count):
            channel.basic_publish(
                "", queue, f"order {number}", pika.BasicProperties(delivery_mode=2)
            )


def test_a_policy_adds_a_mirror_that_takes_over_with_the_messages(console, cluster):
    primary = cluster[1]
    declare_with_messages(primary, "com.orders", 25)
    declare_with_messages(primary, "org.orders", 0)
    replicas = console.card("Replicas")
    console.open("queues", "/", "com.orders")
    becomes(replicas.rows, [[primary.name, "Primary", "In sync"]])

    console.navigation.click("Policies")
    form = console.card("Add / update a policy")
    form.fill({"Name": "ha-two-com-queues", "Pattern": r"^com\.", "Apply to": "Queues"})
    form.fill_rows(
        "Definition",
        [
            ("ha-mode", "exactly", "String"),
            ("ha-params", "2", "Number"),
            ("ha-sync-mode", "automatic", "String"),
        ],
    )
    preview = console.card("Before you save")
    preview.await_text("Would apply to 1 queue", "com.orders")
    form.click("Add / update policy")
    console.card("All policies").await_text("ha-two-com-queues", "ha-params: 2")

    console.navigation.click("Queues")
    console.main.click("com.orders")
    console.card("Settings").await_text("ha-two-com-queues")
    becomes(
        lambda: [row[1:] for row in replicas.rows()],
        [["Primary", "In sync"], ["Mirror", "In sync"]],
    )
    mirror = replicas.rows()[1][0]
    assert mirror != primary.name

    console.navigation.click("Cluster")
    console.card(primary.name).await_text("1 queue would stop", "org.orders", "Would fail over\n1")

    console.open("queues", "/", "com.orders")
    replicas.await_text(primary.name)
    primary.kill()
    eventually(lambda: [mirror, "Primary", "In sync"] in replicas.rows())
    console.main.await_text("Ready\n25")
    peek = console.card("Peek at messages")
    peek.fill({"Messages": "30"})
    peek.click("Peek")
    peek.await_text("order 24")
    assert [body.text for body in peek.all("//pre")] == [f"order {n}" for n in range(25)]

    console.navigation.click("Cluster")
    console.main.await_text("Stopped now: 1 queue", "org.orders")
    console.card(mirror).await_text("The whole cluster would stop")
    failovers = console.card("Recent failovers")
    eventually(lambda: [primary.name, mirror] in [row[1:3] for row in failovers.rows()])


def test_the_console_says_when_its_node_is_gone_and_asks_for_a_new_login(console, cluster):
    console.open("exchanges")
    console.main.await_text("amq.topic")
    cluster[0].kill()
    console.main.await_text("cannot be reached", "What follows is from", "amq.topic")
    cluster[0].start()
    console.main.await_text("Your login has ended")
    console.log_in()
