package io.timewheel.spring.actuate;

import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.util.MimeType;
import org.springframework.util.StringUtils;

/** Adds the page at {@code /actuator/timewheel/ui}, a search for jobs, and the reason for a 404. */
@EndpointWebExtension(endpoint = TimeWheelEndpoint.class)
@ImportRuntimeHints(ActuateHints.class)
public class TimeWheelWebExtension {
  private static final String HTML = "text/html;charset=UTF-8";
  private static final String CSS = "text/css;charset=UTF-8";
  private static final String SCRIPT = "text/javascript;charset=UTF-8";
  private static final Pattern STYLE_OR_SCRIPT =
      Pattern.compile("(?:ui/)?(ui(-[a-z]+)?\\.(css|js))");

  private final TimeWheelEndpoint endpoint;
  private final ObjectProvider<WebEndpointsSupplier> webEndpoints;

  /** Creates the extension of an endpoint. It looks among the web endpoints for that of control. */
  public TimeWheelWebExtension(
      TimeWheelEndpoint endpoint, ObjectProvider<WebEndpointsSupplier> webEndpoints) {
    this.endpoint = endpoint;
    this.webEndpoints = webEndpoints;
  }

  /**
   * As {@link TimeWheelEndpoint#timewheel}.
   *
   * @param job lists only the jobs and durable timers whose names contain it
   * @param runs the durable jobs whose recent runs are wanted, with commas between them
   */
  @ReadOperation
  @SuppressWarnings("deprecation") // Boot 3.5 knows no other way to mark a parameter as optional.
  public TimeWheelEndpoint.Report timewheel(
      @org.springframework.lang.Nullable String job,
      @org.springframework.lang.Nullable String runs) {
    WebEndpointsSupplier supplier = webEndpoints.getIfUnique();
    return endpoint.report(
        job == null ? "" : job,
        StringUtils.commaDelimitedListToSet(runs),
        supplier == null ? null : ControlLink.fromPage(supplier));
  }

  /**
   * The page and its files. An operation's path has no fixed parts, so "ui" is a selector. Only one
   * that takes the whole path matches "ui/", from where a browser asks for the files below "ui".
   */
  @ReadOperation(produces = {HTML, CSS, SCRIPT})
  public WebEndpointResponse<byte[]> page(
      @Selector(match = Selector.Match.ALL_REMAINING) String... page) throws IOException {
    String path = String.join("/", page);
    if (path.equals("ui")) {
      return file("ui.html", HTML);
    }
    Matcher file = STYLE_OR_SCRIPT.matcher(path);
    return file.matches()
        ? file(file.group(1), path.endsWith(".css") ? CSS : SCRIPT)
        : new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
  }

  /** As {@link TimeWheelEndpoint#slot}, with 404 for an unknown scheduler, level or slot. */
  @ReadOperation
  public WebEndpointResponse<OperationResponseBody> slot(
      @Selector String scheduler, @Selector String level, @Selector String slot) {
    String reason;
    try {
      return new WebEndpointResponse<>(endpoint.slot(scheduler, level, Integer.parseInt(slot)));
    } catch (InvalidEndpointRequestException e) {
      reason = e.getReason();
    } catch (NumberFormatException e) {
      reason = "Unknown slot '" + slot + "': a slot is a number";
    }
    return new WebEndpointResponse<>(new ErrorReply(reason), WebEndpointResponse.STATUS_NOT_FOUND);
  }

  private static WebEndpointResponse<byte[]> file(String name, String type) throws IOException {
    Resource file = new ClassPathResource(name, TimeWheelWebExtension.class);
    return file.exists()
        ? new WebEndpointResponse<>(file.getContentAsByteArray(), MimeType.valueOf(type))
        : new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
  }
}
