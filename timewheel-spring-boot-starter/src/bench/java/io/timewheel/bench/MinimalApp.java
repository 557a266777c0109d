package io.timewheel.bench;

import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.util.Assert;

/**
 * A Boot application that only schedules. It has the starter or not by its {@linkplain
 * Jvm#APPLICATION class path}, and virtual threads if the subject's name ends in "virtual".
 */
@EnableScheduling
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
final class MinimalApp {
  static ConfigurableApplicationContext start(String subject, Class<?>... beans) {
    var app =
        new SpringApplicationBuilder(MinimalApp.class)
            .sources(beans)
            .run(
                "--spring.config.name=none",
                "--timewheel.enabled=" + !subject.startsWith("Spring"),
                "--spring.threads.virtual.enabled=" + subject.endsWith("virtual"));
    schedulerOf(app, subject);
    return app;
  }

  /** An application's scheduler, checked to be the subject's. */
  static TaskScheduler schedulerOf(ApplicationContext app, String subject) {
    TaskScheduler scheduler = app.getBean(TaskScheduler.class);
    boolean ours = scheduler.getClass().getName().startsWith("io.timewheel");
    Assert.state(ours != subject.startsWith("Spring"), "The wrong scheduler is in use");
    return scheduler;
  }
}
