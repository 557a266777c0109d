package io.timewheel;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import io.timewheel.internal.stripe.Entry;
import io.timewheel.internal.stripe.Stripe;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final List<String> TOP_TO_BOTTOM =
      List.of(
          "io.timewheel.adapter",
          "io.timewheel",
          "io.timewheel.internal.task",
          "io.timewheel.internal.worker",
          "io.timewheel.internal.stripe",
          "io.timewheel.internal.stats",
          "io.timewheel.internal.wheel");

  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .importUrl(WheelTimer.class.getProtectionDomain().getCodeSource().getLocation());

  @Test
  void eachPackageUsesOnlyThoseBelowIt() {
    classes().should().resideInAnyPackage(TOP_TO_BOTTOM.toArray(String[]::new)).check(MAIN);
    for (int i = 1; i < TOP_TO_BOTTOM.size(); i++) {
      noClasses()
          .that()
          .resideInAPackage(TOP_TO_BOTTOM.get(i))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(TOP_TO_BOTTOM.subList(0, i).toArray(String[]::new))
          .check(MAIN);
    }
  }

  /** The only exceptions: an entry and its stripe, and a bucket with its chunks and their table. */
  @Test
  void noInternalFilesFormACycle() {
    var byFile =
        new SliceAssignment() {
          @Override
          public SliceIdentifier getIdentifierOf(JavaClass type) {
            String file = type.getName().replaceFirst("\\$.*", "");
            if (!file.contains(".internal.")) {
              return SliceIdentifier.ignore();
            }
            return SliceIdentifier.of(
                file.equals(Entry.class.getName())
                    ? Stripe.class.getName()
                    : file.replaceFirst("Chunk(Table)?$", "Bucket"));
          }

          @Override
          public String getDescription() {
            return "files";
          }
        };
    slices().assignedFrom(byFile).should().beFreeOfCycles().check(MAIN);
  }

  @Test
  void theWheelHasNoClockLockOrThread() {
    noClasses()
        .that()
        .resideInAPackage("..wheel")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.util.concurrent..", "java.time..")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Thread.class, System.class)
        .check(MAIN);
  }

  @Test
  void nothingAsksForACollectionWatchesTheHeapOrReflects() {
    noClasses()
        .should()
        .callMethod(System.class, "gc")
        .orShould()
        .dependOnClassesThat()
        .resideInAnyPackage("java.lang.management", "javax.management", "java.lang.ref")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(java.lang.reflect.Field.class)
        .check(MAIN);
  }
}
