import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.ICounter;
import org.jacoco.core.analysis.ILine;
import org.jacoco.core.analysis.ISourceFileCoverage;
import org.jacoco.core.tools.ExecFileLoader;

/** Writes JaCoCo's execution data as lcov. Arguments: the data, the file to write, and the folders of classes. */
public class JacocoToLcov {
  public static void main(String[] args) throws IOException {
    ExecFileLoader data = new ExecFileLoader();
    data.load(new File(args[0]));
    CoverageBuilder coverage = new CoverageBuilder();
    Analyzer analyzer = new Analyzer(data.getExecutionDataStore(), coverage);
    for (int index = 2; index < args.length; index++) {
      File folder = new File(args[index]);
      if (folder.isDirectory()) analyzer.analyzeAll(folder);
    }
    try (PrintWriter lcov = new PrintWriter(args[1], StandardCharsets.UTF_8)) {
      for (ISourceFileCoverage source : coverage.getSourceFiles()) write(source, lcov);
    }
  }

  private static void write(ISourceFileCoverage source, PrintWriter lcov) {
    String folder = source.getPackageName().isEmpty() ? "" : source.getPackageName() + "/";
    lcov.println("SF:" + folder + source.getName());
    for (int number = source.getFirstLine(); number <= source.getLastLine(); number++) {
      ILine line = source.getLine(number);
      if (line.getStatus() == ICounter.EMPTY) continue;
      lcov.println("DA:" + number + "," + (line.getStatus() == ICounter.NOT_COVERED ? 0 : 1));
      ICounter branches = line.getBranchCounter();
      for (int branch = 0; branch < branches.getTotalCount(); branch++) {
        lcov.println("BRDA:" + number + ",0," + branch + "," + (branch < branches.getCoveredCount() ? 1 : 0));
      }
    }
    lcov.println("end_of_record");
  }
}
