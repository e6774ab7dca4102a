import java.lang.management.ManagementFactory;
import javax.management.Notification;
import javax.management.NotificationBroadcasterSupport;
import javax.management.ObjectName;

/** A program with one MBean, for the integration test. */
public class Pool {
    public interface WorkersMBean {
        int getSize();
        void setSize(int size);
        long getSerial();
        String drain(String reason, int keep);
    }

    public static class Workers extends NotificationBroadcasterSupport implements WorkersMBean {
        private volatile int size = 4;
        public int getSize() { return size; }
        public void setSize(int size) { this.size = size; }
        public long getSerial() { return 9007199254740993L; }
        public String drain(String reason, int keep) {
            if (keep < 0) throw new IllegalArgumentException("keep is negative");
            Notification notification = new Notification("pool.drained", "pool", 1, reason);
            notification.setUserData(keep);
            sendNotification(notification);
            return "kept " + keep;
        }
    }

    public static void main(String[] arguments) throws Exception {
        ManagementFactory.getPlatformMBeanServer().registerMBean(new Workers(), new ObjectName("test:type=Workers"));
        System.out.println("registered");
        Thread.sleep(600_000);
    }
}
