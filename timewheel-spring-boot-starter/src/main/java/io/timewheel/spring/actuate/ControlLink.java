package io.timewheel.spring.actuate;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.web.ExposableWebEndpoint;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import org.springframework.util.StringUtils;

/** Tells the page where to send its actions, whatever paths the two endpoints are mapped to. */
final class ControlLink {
  private ControlLink() {}

  /** The control endpoint's URL relative to the page. Null unless it takes actions over HTTP. */
  static @Nullable String fromPage(WebEndpointsSupplier supplier) {
    Map<String, ExposableWebEndpoint> byId = new HashMap<>();
    supplier.getEndpoints().forEach(each -> byId.put(each.getEndpointId().toString(), each));
    ExposableWebEndpoint view = byId.get(TimeWheelEndpoint.ID);
    ExposableWebEndpoint control = byId.get(TimeWheelControlEndpoint.ID);
    if (view == null
        || control == null
        || control.getOperations().stream()
            .noneMatch(each -> each.getType() == OperationType.WRITE)) {
      return null;
    }
    return "../".repeat(segments(view).length) + String.join("/", segments(control));
  }

  private static String[] segments(ExposableWebEndpoint endpoint) {
    return StringUtils.tokenizeToStringArray(endpoint.getRootPath(), "/");
  }
}
