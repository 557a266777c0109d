package io.timewheel.spring.durable;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

/**
 * The network between an application and a database server on loopback. It can freeze, as when a
 * host vanishes: nothing passes any more, and neither side sees a connection close.
 */
final class Link implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final ServerSocket listener = new ServerSocket(0, 50, LOOPBACK);
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final CountDownLatch thawed = new CountDownLatch(1);
  private final String url;
  private volatile int serverPort;
  private volatile String lastRequest;
  private volatile String lastReply;
  private volatile boolean frozen;

  Link(String serverUrl) throws IOException {
    serverPort = URI.create(serverUrl.substring("jdbc:".length())).getPort();
    url = serverUrl.replace(":" + serverPort + "/", ":" + listener.getLocalPort() + "/");
    inBackground(this::accept);
  }

  /** The JDBC URL that leads through this link. */
  String url() {
    return url;
  }

  /** As a change of DNS would: open connections stay where they are. */
  void leadNewConnectionsTo(int port) {
    serverPort = port;
  }

  /** The application's next message with this text is the last that gets through. */
  void freezeAfterRequest(String text) {
    lastRequest = text;
  }

  /** The server's next message with this text is the last that gets through. */
  void freezeAfterReply(String text) {
    lastReply = text;
  }

  void awaitFrozen() {
    OnDatabases.eventually().until(() -> frozen);
  }

  /** Delivers what was held up. The link does not freeze again. */
  void thaw() {
    thawed.countDown();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
    thaw();
  }

  private void accept() throws IOException {
    while (true) {
      Socket client = listener.accept();
      sockets.add(client);
      Socket server = new Socket(LOOPBACK, serverPort);
      sockets.add(server);
      inBackground(() -> copy(client, server, () -> lastRequest));
      inBackground(() -> copy(server, client, () -> lastReply));
    }
  }

  private void copy(Socket from, Socket to, Supplier<String> lastText)
      throws IOException, InterruptedException {
    byte[] buffer = new byte[64 * 1024];
    try {
      to.setTcpNoDelay(true);
      for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
        waitWhileFrozen();
        String last = lastText.get();
        if (last != null && new String(buffer, 0, length, ISO_8859_1).contains(last)) {
          frozen = true;
        }
        to.getOutputStream().write(buffer, 0, length);
        waitWhileFrozen();
      }
    } finally {
      waitWhileFrozen();
      to.close();
    }
  }

  private void waitWhileFrozen() throws InterruptedException {
    if (frozen) {
      thawed.await();
    }
  }

  private interface Transfer {
    void run() throws IOException, InterruptedException;
  }

  private static void inBackground(Transfer transfer) {
    Thread thread =
        new Thread(
            () -> {
              try {
                transfer.run();
              } catch (IOException | InterruptedException closed) {
                // One of the sides has ended the connection.
              }
            },
            "link");
    thread.setDaemon(true);
    thread.start();
  }
}
