package io.timewheel.spring.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;

/** Adds the page at {@code /actuator/timewheel/ui}, and says why a slot was not found. */
@EndpointWebExtension(endpoint = TimeWheelEndpoint.class)
@ImportRuntimeHints(TimeWheelWebExtension.Hints.class)
public class TimeWheelWebExtension {
  private static final Resource PAGE =
      new ClassPathResource("ui.html", TimeWheelWebExtension.class);

  private final TimeWheelEndpoint endpoint;

  /** Creates the extension of an endpoint. */
  public TimeWheelWebExtension(TimeWheelEndpoint endpoint) {
    this.endpoint = endpoint;
  }

  /** The page. An operation's path has no fixed parts, so "ui" arrives as a selector. */
  @ReadOperation(produces = "text/html;charset=UTF-8")
  public WebEndpointResponse<String> page(@Selector String page) throws IOException {
    return page.equals("ui")
        ? new WebEndpointResponse<>(PAGE.getContentAsString(UTF_8))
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
    return new WebEndpointResponse<>(new NotFound(reason), WebEndpointResponse.STATUS_NOT_FOUND);
  }

  /** Why there is no such slot. */
  public record NotFound(@Nullable String error) implements OperationResponseBody {}

  static final class Hints implements RuntimeHintsRegistrar {
    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
      hints.resources().registerResource(PAGE);
      new BindingReflectionHintsRegistrar()
          .registerReflectionHints(hints.reflection(), NotFound.class);
    }
  }
}
