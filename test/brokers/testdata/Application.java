import java.nio.charset.StandardCharsets;
import javax.jms.*;
import org.apache.activemq.ActiveMQConnectionFactory;

/** Publishes a message of each kind over OpenWire, and prints one that it receives. */
public class Application {
    public static void main(String[] arguments) throws JMSException {
        Connection connection = new ActiveMQConnectionFactory("tcp://" + arguments[0]).createConnection("reflex", "secret");
        try {
            connection.start();
            Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
            publish(session, session.createProducer(session.createQueue("test.from-jms")));
            TextMessage received = (TextMessage) session.createConsumer(session.createQueue("test.to-jms")).receive(60_000);
            System.out.println("text message: " + received.getText());
        } finally {
            connection.close();
        }
    }

    static void publish(Session session, MessageProducer producer) throws JMSException {
        TextMessage text = session.createTextMessage("{\"kind\": \"text\", \"price\": \"5 \u20ac\"}");
        text.setStringProperty("region", "north");
        text.setIntProperty("attempt", 2);
        producer.send(text);

        BytesMessage bytes = session.createBytesMessage();
        bytes.writeBytes("{\"kind\": \"bytes\"}".getBytes(StandardCharsets.UTF_8));
        producer.send(bytes);

        MapMessage unreadable = session.createMapMessage();
        unreadable.setString("kind", "with a char");
        unreadable.setChar("grade", 'A');
        producer.send(unreadable);

        MapMessage map = session.createMapMessage();
        map.setString("kind", "map");
        map.setLong("long", (1L << 53) + 1);
        map.setShort("short", (short) -3);
        map.setFloat("float", 0.1f);
        map.setDouble("nan", Double.NaN);
        map.setBoolean("flag", true);
        map.setBytes("bytes", new byte[] {1, 2});
        producer.send(map);
    }
}
